// The user's verdicts are kept by the browser, apart for each graph, since the server writes nothing.

let prefix;

export const storeFor = (location) => (prefix = `kgpipe ${location} `);
export const stored = (name) => JSON.parse(localStorage.getItem(prefix + name));
export const store = (name, value) => localStorage.setItem(prefix + name, JSON.stringify(value));
