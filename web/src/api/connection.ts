// Requests to the server that sent the page, under one PostgreSQL login.

export class RequestError extends Error {
  /** The HTTP status, or 0 if no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;
}

interface Options {
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
}

export class Connection {
  readonly #authorization: string;
  readonly #onRefused: () => void;

  constructor(authorization: string, onRefused: () => void) {
    this.#authorization = authorization;
    this.#onRefused = onRefused;
  }

  async request<T>(path: string, { method = "GET", body, signal }: Options = {}): Promise<T> {
    const headers = new Headers({
      Authorization: this.#authorization,
      "X-Requested-With": "tarn", // or the browser would put its own prompt over the form
    });
    if (body !== undefined) {
      const type = method === "PATCH" ? "json-patch+json" : "json";
      headers.set("Content-Type", `application/${type}`);
    }
    const response = await fetch(`api/${path}`, {
      method,
      headers,
      signal,
      body: JSON.stringify(body),
      credentials: "omit",
      cache: "no-store",
    }).catch(() => {
      throw new RequestError(0, "The server did not answer. Is tarn serve still running?");
    });
    if (response.ok) return (await response.json()) as T;
    if (response.status === 401) this.#onRefused();
    const error = (await response.json().catch(() => ({}))) as { message?: string };
    const message = error.message ?? `The server answered with status ${response.status}.`;
    throw new RequestError(response.status, message);
  }
}
