// Calls to the API. A refusal is thrown as an Error with the server's own words and `status`.

export const { api: API, here: HERE, zone: ZONE } = document.body.dataset;
const CSRF = { "X-CSRF-Token": document.body.dataset.csrf };
const UNREACHABLE = "The server cannot be reached. Check the connection and try again.";

function outcome(status, text) {
  let body = null;
  try {
    body = JSON.parse(text);
  } catch {
    // An empty answer, or a proxy's error page.
  }
  if (status < 400) return body;
  const message = status === 413 && !body?.detail ? "That is too large to send." : body?.detail;
  throw Object.assign(new Error(message ?? `The server answered with error ${status}.`), { status });
}

export async function call(method, address, body) {
  const headers = { ...CSRF, "Content-Type": "application/json" };
  const response = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  return outcome(response.status, await response.text());
}

// Sends a file as the body. Unlike fetch, XMLHttpRequest reports how much has gone.
export async function upload(method, address, file, onProgress = () => {}) {
  const request = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    request.open(method, address);
    request.setRequestHeader("X-CSRF-Token", CSRF["X-CSRF-Token"]);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = resolve;
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.send(file);
  });
  return outcome(request.status, request.responseText);
}
