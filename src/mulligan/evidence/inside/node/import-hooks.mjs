// Module hooks that hand a runner its own modules with an adapter wrapped around them.
const adapter = (name) => JSON.stringify(new URL(`./${name}.cjs`, import.meta.url).href);

const WRAPPERS = [
  {
    specifier: "vite",
    importer: "/vitest/dist/",
    source: (vite) => `
      import * as vite from ${vite};
      import adapter from ${adapter("vitest")};
      export * from ${vite};
      export const createServer = adapter.withPlugin(vite.createServer);
      export const resolveConfig = adapter.withPlugin(vite.resolveConfig);
    `,
  },
  {
    specifier: "./api.js",
    importer: "/ava/lib/cli.js",
    source: (api) => `
      import Api from ${api};
      import adapter from ${adapter("ava")};
      export * from ${api};
      export default adapter.listening(Api);
    `,
  },
  {
    specifier: "./scheduler.js",
    importer: "/ava/lib/api.js",
    source: (scheduler) => `
      import scheduler from ${scheduler};
      import adapter from ${adapter("ava")};
      export * from ${scheduler};
      export default adapter.selecting(scheduler);
    `,
  },
];

export function resolve(specifier, context, next) {
  const found = next(specifier, context);
  const wrapper = WRAPPERS.find((one) => one.specifier === specifier && context.parentURL?.includes(one.importer));
  if (!wrapper) return found;
  const wrapped = ({ url }) => ({
    url: `data:text/javascript,${encodeURIComponent(wrapper.source(JSON.stringify(url)))}`,
    shortCircuit: true,
  });
  return found.then ? found.then(wrapped) : wrapped(found);
}
