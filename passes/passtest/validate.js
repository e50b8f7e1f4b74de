// Reads {Module, Models, Folders}, and prints the codes of the Khronos validator's errors in each model.
const fs = require("fs");
const path = require("path");
const job = JSON.parse(fs.readFileSync(0, "utf8"));
const validator = require(job.Module);

function read(name) {
  const found = job.Folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
  if (!found) throw new Error(name + " is missing");
  return new Uint8Array(fs.readFileSync(found));
}

async function errors(model) {
  try {
    const report = await validator.validateBytes(read(model), {
      maxIssues: 0,
      externalResourceFunction: async (uri) => read(path.join(path.dirname(model), decodeURIComponent(uri))),
    });
    return [...new Set(report.issues.messages.filter((m) => m.severity === 0).map((m) => m.code))].sort();
  } catch {
    return ["UNREADABLE"];
  }
}

(async () => {
  const all = [];
  for (const model of job.Models) all.push(await errors(model));
  console.log(JSON.stringify(all));
})();
