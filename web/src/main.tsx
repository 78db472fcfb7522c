import { render } from "preact";
import { applySavedTheme } from "./lib/theme.ts";
import { App } from "./views/app.tsx";

applySavedTheme();
const root = document.getElementById("app");
if (root) render(<App />, root);
