import type { ComponentChildren } from "preact";

interface CardProps {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, actions, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="muted">{note}</span>
        {actions}
      </header>
      {children}
    </section>
  );
}

interface GridProps {
  /** Those of the columns in `numeric` are set to the right. */
  headings: ComponentChildren[];
  numeric?: number[];
  class?: string;
  children: ComponentChildren;
}

/** A table that scrolls sideways where it is too wide. */
export function Grid({ headings, numeric = [], class: name, children }: GridProps) {
  return (
    <div class="scroll">
      <table class={name}>
        <thead>
          <tr>
            {headings.map((heading, index) => (
              <th scope="col" class={numeric.includes(index) ? "number" : undefined}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Figures({
  of,
  class: name,
}: {
  of: Record<string, ComponentChildren>;
  class: string;
}) {
  return (
    <dl class={name}>
      {Object.entries(of).map(
        ([label, value]) =>
          value !== undefined && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
