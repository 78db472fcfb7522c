import { useLayoutEffect, useRef } from "preact/hooks";
import { useCatalog } from "../api/session.ts";
import { navigate, searchHref, type Route } from "../lib/route.ts";
import { toggleTheme } from "../lib/theme.ts";
import { Icon } from "../ui/icon.tsx";

/** The arrow keys walk from the search box through the hits, and back. */
function step(box: HTMLElement, by: number): boolean {
  const stops = [box, ...document.querySelectorAll<HTMLElement>("a.hit")];
  const at = stops.findIndex((stop) => stop === document.activeElement);
  const next = at < 0 ? undefined : stops[at + by];
  next?.focus();
  return next !== undefined;
}

export function TopBar({ route, onSignOut }: { route: Route; onSignOut: () => void }) {
  const { caller } = useCatalog();
  const box = useRef<HTMLInputElement>(null);
  const isSearching = route.path.length === 0;

  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (!box.current || event.ctrlKey || event.metaKey) return;
      if (event.key === "/" && !document.activeElement?.matches("input, textarea")) {
        event.preventDefault();
        box.current.focus();
        box.current.select();
      }
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (by && step(box.current, by)) event.preventDefault();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  const openFirstHit = (event: Event) => {
    event.preventDefault();
    document.querySelector<HTMLElement>("[aria-busy=false] a.hit")?.click();
  };
  return (
    <header class="top-bar">
      <a class="brand" href={searchHref()}>
        <img src="icon.svg" alt="" width={24} height={24} />
        Tarn <span class="muted">{caller.database}</span>
      </a>
      <form role="search" onSubmit={openFirstHit}>
        <Icon name="search" />
        <input
          ref={box}
          type="search"
          aria-label="Search"
          placeholder="Search tables, columns, descriptions and tags"
          autocomplete="off"
          spellcheck={false}
          value={isSearching ? (route.query.get("q") ?? "") : ""}
          onInput={(event) =>
            navigate(searchHref({ q: event.currentTarget.value }), { replace: isSearching })
          }
        />
        <kbd aria-hidden="true">/</kbd>
      </form>
      <div class="row">
        <button
          class="quiet"
          aria-label="Switch between light and dark"
          title="Light or dark"
          onClick={toggleTheme}
        >
          <Icon name="theme" />
        </button>
        <span class="caller">{caller.name}</span>
        <button onClick={onSignOut}>Sign out</button>
      </div>
    </header>
  );
}
