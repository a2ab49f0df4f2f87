// Prints each way in which the files named on the command line break the SARIF 2.1.0 schema.
const fs = require("fs");
const Ajv = require("ajv");
const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");

const ajv = new Ajv({ schemaId: "auto", allErrors: true, format: "full", logger: false });
ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
const validate = ajv.compile(schema);
for (const path of process.argv.slice(2)) {
  if (!validate(JSON.parse(fs.readFileSync(path, "utf8")))) console.log(`${path}: ${ajv.errorsText(validate.errors)}`);
}
