// The page follows the system's colour scheme until the user picks the other one.

const KEY = "tarn.theme";

export function applySavedTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? "";
}

export function toggleTheme(): void {
  if (localStorage.getItem(KEY)) localStorage.removeItem(KEY);
  else
    localStorage.setItem(
      KEY,
      matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark",
    );
  applySavedTheme();
}
