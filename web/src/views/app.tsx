import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Catalog } from "../api/catalog.ts";
import { CatalogContext, keptLogin, signIn } from "../api/session.ts";
import { useAction } from "../lib/async.ts";
import { searchHref, useRoute, type Route } from "../lib/route.ts";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { Search } from "./search.tsx";
import { SignIn } from "./sign-in.tsx";
import { TablePage } from "./table.tsx";
import { TopBar } from "./top-bar.tsx";

export function App() {
  const route = useRoute();
  const [catalog, setCatalog] = useState<Catalog>();
  const signingIn = useAction();
  const signOut = () => {
    keptLogin.forget();
    setCatalog(undefined);
  };
  const submit = (authorization: string, keep: boolean) =>
    signingIn.run(async () => {
      setCatalog(await signIn(authorization, signOut));
      if (keep) keptLogin.set(authorization);
    });
  useLayoutEffect(() => {
    const kept = keptLogin.get();
    if (kept) submit(kept, true);
  }, []);

  if (!catalog) {
    if (keptLogin.get() && !signingIn.error) return <Loading />;
    return <SignIn action={signingIn} onSubmit={submit} />;
  }
  return (
    <CatalogContext.Provider value={catalog}>
      <TopBar route={route} onSignOut={signOut} />
      <Main key={route.path.slice(0, 2).join("/")} route={route} />
    </CatalogContext.Provider>
  );
}

function Main({ route }: { route: Route }) {
  const [error, retry] = useErrorBoundary() as [Error | undefined, () => void];
  const main = useRef<HTMLElement>(null);
  // As after loading a page: reading starts at the top, unless the user is typing a search.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    const isSearching = route.path.length === 0 && document.activeElement?.matches("input");
    if (!isSearching) main.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main ref={main} tabIndex={-1}>
      {error ? <Failure error={error} retry={retry} /> : <View route={route} />}
    </main>
  );
}

function View({ route: { path, query } }: { route: Route }) {
  const [section, table, tab = ""] = path;
  if (section === undefined) return <Search query={query} />;
  if (section === "tables" && table) return <TablePage idOrName={table} tab={tab} query={query} />;
  return (
    <Empty title="No such page">
      <a href={searchHref()}>Go to all tables</a>
    </Empty>
  );
}
