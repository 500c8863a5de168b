import { scores } from "./built/scores.js";

for (const file of ["model.vmfb", "model.vmla"]) {
  console.log(await scores(new URL(file, import.meta.url)));
}
