import { useLayoutEffect, useState } from "preact/hooks";

export interface Load<T> {
  /** The last answer, which stays while the next is awaited. */
  value?: T;
  error?: Error;
  isPending: boolean;
  reload: () => void;
}

/** Loads again when an input changes. An answer that has been overtaken is dropped. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Load<T> {
  const [round, setRound] = useState(0);
  const [state, setState] = useState<Omit<Load<T>, "reload">>({ isPending: true });
  useLayoutEffect(() => {
    const controller = new AbortController();
    const settle = (outcome: { value: T } | { error: Error }) => {
      if (!controller.signal.aborted) setState({ ...outcome, isPending: false });
    };
    setState(({ value }) => ({ value, isPending: true }));
    load(controller.signal).then(
      (value) => settle({ value }),
      (error: Error) => settle({ error }),
    );
    return () => controller.abort();
  }, [round, ...inputs]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

export interface Action {
  error?: Error;
  isPending: boolean;
  /** Does nothing while an earlier run is pending. */
  run: (work: () => Promise<unknown>) => void;
  reset: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isPending: boolean; error?: Error }>({ isPending: false });
  const reset = () => setState({ isPending: false });
  const run = (work: () => Promise<unknown>) => {
    if (state.isPending) return;
    setState({ isPending: true });
    work().then(reset, (error: Error) => setState({ isPending: false, error }));
  };
  return { ...state, run, reset };
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
