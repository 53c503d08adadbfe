// For a command line that names its reporters, and so overrides those of the config.
import vitest from "./vitest.cjs";

export default vitest.Reporter;
