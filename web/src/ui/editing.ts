import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../lib/async.ts";

/** A form that takes the place of the button that opens it, and hands the focus back. */
export function useEditing<Field extends HTMLInputElement | HTMLTextAreaElement>(
  save: (text: string) => Promise<unknown>,
) {
  const [isOpen, setOpen] = useState<boolean>();
  const action = useAction();
  const opener = useRef<HTMLButtonElement>(null);
  const field = useRef<Field>(null);
  useLayoutEffect(() => {
    if (isOpen !== undefined) (isOpen ? field : opener).current?.focus();
  }, [isOpen]);

  const close = () => {
    action.reset();
    setOpen(false);
  };
  const onSubmit = (event: Event) => {
    event.preventDefault();
    action.run(() => save(field.current?.value.trim() ?? "").then(close));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") close();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onSubmit(event);
  };
  return {
    isOpen,
    action,
    close,
    field,
    opener,
    open: () => setOpen(true),
    form: { onSubmit, onKeyDown },
  };
}
