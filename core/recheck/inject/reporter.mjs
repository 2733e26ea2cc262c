// A reporter for `node --test` that writes JUnit XML with each test's file. Node 20's own leaves the file out,
// so tests of one name in two files cannot be told apart.
import path from "node:path";
import { fileURLToPath } from "node:url";

const escape = (text) => String(text).replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);

function fileOf({ file = "" }) {
  return file.startsWith("file:") ? fileURLToPath(file) : file;
}

function testcase(type, data, names) {
  const file = fileOf(data);
  // Node reports a file that has no tests, or that cannot be loaded, as a test named after it.
  const isFile = data.nesting === 0 && path.resolve(data.name) === file;
  const onlyChildrenFailed = type === "test:pass" || data.details?.error?.failureType === "subtestsFailed";
  if (isFile && type === "test:pass" || data.details?.type === "suite" && onlyChildrenFailed) {
    return "";
  }
  if (isFile) {
    return `<testcase name="${escape(file)}"><failure message="collection failure"/></testcase>\n`;
  }
  let outcome = type === "test:fail" ? "<failure/>" : "";
  if (data.skip || data.todo) {
    outcome = "<skipped/>";
  }
  return `<testcase classname="test" file="${escape(file)}" name="${escape(names.join(" > "))}">${outcome}</testcase>\n`;
}

export default async function* report(events) {
  const names = [];
  yield "<testsuites>\n";
  for await (const { type, data } of events) {
    if (type === "test:start") {
      names[data.nesting] = data.name;
    } else if (type === "test:pass" || type === "test:fail") {
      yield testcase(type, data, [...names.slice(0, data.nesting), data.name]);
    }
  }
  yield "</testsuites>\n";
}
