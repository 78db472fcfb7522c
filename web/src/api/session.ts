// The login lives in memory. Only on request is it also kept in the tab's sessionStorage.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Catalog } from "./catalog.ts";
import { Connection } from "./connection.ts";
import type { Caller } from "./extras.ts";

const KEY = "tarn.authorization";

export const keptLogin = {
  get: () => sessionStorage.getItem(KEY),
  set: (authorization: string) => sessionStorage.setItem(KEY, authorization),
  forget: () => sessionStorage.removeItem(KEY),
};

export async function signIn(authorization: string, onRefused: () => void): Promise<Catalog> {
  const connection = new Connection(authorization, onRefused);
  return new Catalog(connection, await connection.request<Caller>("tarn/caller"));
}

export const CatalogContext = createContext<Catalog | undefined>(undefined);

export function useCatalog(): Catalog {
  const catalog = useContext(CatalogContext);
  if (!catalog) throw new Error("nobody is signed in");
  return catalog;
}
