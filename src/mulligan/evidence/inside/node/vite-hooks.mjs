// A module hook that gives Vitest a `vite` whose servers carry one more plugin.
const adapter = JSON.stringify(new URL("./vitest.cjs", import.meta.url).href);

function wrapped({ url }) {
  const vite = JSON.stringify(url);
  const source = `
    import * as vite from ${vite};
    import adapter from ${adapter};
    export * from ${vite};
    export const createServer = (config = {}) =>
      vite.createServer({ ...config, plugins: [...(config.plugins ?? []), adapter.plugin()] });
  `;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
}

export function resolve(specifier, context, next) {
  const found = next(specifier, context);
  if (specifier !== "vite" || !context.parentURL?.includes("/vitest/dist/")) return found;
  return found.then ? found.then(wrapped) : wrapped(found);
}
