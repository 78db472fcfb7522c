// A view's address is the URL's fragment: #/?q=words or #/tables/ID/TAB?options.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  path: string[];
  query: URLSearchParams;
}

type Options = Record<string, string | number | undefined>;

function currentRoute(): Route {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decoded), query: new URLSearchParams(query) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function href(path: string[], options: Options): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${path.map(encodeURIComponent).join("/")}${query && "?"}${query}`;
}

export function searchHref(options: Options = {}): string {
  return href([], options);
}

export function tableHref(idOrName: string, tab = "", options: Options = {}): string {
  return href(["tables", idOrName, tab].filter(Boolean), options);
}

/** Unlike assigning to location, this tells the page at once, before the next key is pressed. */
export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tarn`;
  }, [title]);
}
