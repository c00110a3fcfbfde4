// Requests to the server. They go one at a time, so that a question never overtakes the marks made before it.

export class Gone extends Error {} // the server no longer has the workspace

let last = Promise.resolve();

export function request(method, path, body) {
  const sent = last.then(() => send(method, path, body));
  last = sent.catch(() => {});
  return sent;
}

async function send(method, path, body) {
  const response = await fetch(path, { method, body: body instanceof Blob ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start `physicsformer serve` again, and reload this page.");
  });
  if (response.status === 404) throw new Gone("The server no longer has that scene. Open it again.");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
