from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

from tests.clients.support import access_method, sqlalchemy_engine


class Base(orm.DeclarativeBase):
    pass


class Author(Base):
    __tablename__ = "authors"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(unique=True)
    version: orm.Mapped[int] = orm.mapped_column()
    books: orm.Mapped[list["Book"]] = orm.relationship(cascade="all, delete-orphan")
    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012


class Book(Base):
    __tablename__ = "books"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    author_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("authors.id"))
    price: orm.Mapped[Decimal] = orm.mapped_column(sa.Numeric(8, 2))


def test_reflection(on_both):
    def reflect(conninfo):
        with sqlalchemy_engine(conninfo) as engine:
            metadata = sa.MetaData()
            metadata.reflect(engine, only=["orders"])
            statements = [
                *(sa.schema.CreateTable(table) for table in metadata.sorted_tables),
                *(sa.schema.CreateIndex(index) for index in metadata.tables["orders"].indexes),
            ]
            comment = metadata.tables["orders"].comment
            ddl = "".join(str(each.compile(engine)) for each in statements)
            return comment, ddl.replace("USING lake", "").replace("USING heap", "").split()

    comment, words = on_both(reflect)
    assert comment == "What was sold"
    assert {"REFERENCES", "IDENTITY", "CHECK", "by_day", "JSONB,"} <= set(words)


def test_orm_writes(shop, on_both):
    def write(conninfo):
        with sqlalchemy_engine(conninfo) as engine, orm.Session(engine) as session:
            Base.metadata.create_all(engine)
            session.add_all(
                Author(name=name, books=[Book(price=Decimal(n) / 4) for n in range(1, 4)])
                for name in ("Ada", "Bo", "Cy")
            )
            session.commit()
            ada, bo, _ = session.scalars(sa.select(Author).order_by(Author.id).with_for_update())
            ada.name = "Ada L."
            ada.books.remove(min(ada.books, key=lambda book: book.price))
            session.delete(bo)
            with pytest.raises(sa.exc.IntegrityError), session.begin_nested():
                session.add(Author(name="Cy"))
            session.commit()
            totals = sa.select(Author.name, Author.version, sa.func.sum(Book.price)).join(Book)
            return session.execute(totals.group_by(Author.id).order_by(Author.name)).all()

    assert on_both(write) == [("Ada L.", 2, Decimal("1.25")), ("Cy", 1, Decimal("1.50"))]
    assert access_method(shop, "books") == "lake"
