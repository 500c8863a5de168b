import { scores } from "./built/scores.js";

console.log(await scores(new URL("model.vmfb", import.meta.url)));
