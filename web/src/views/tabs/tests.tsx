import { useState } from "preact/hooks";
import type { TestOutcome } from "../../api/catalog.ts";
import { testsOf, unescaped, type Test, type TestStatus } from "../../api/entity.ts";
import { useCatalog } from "../../api/session.ts";
import { useAction } from "../../lib/async.ts";
import { literal, moment, number } from "../../lib/format.ts";
import { Icon, type IconName } from "../../ui/icon.tsx";
import { Card, Grid } from "../../ui/layout.tsx";
import { Sql } from "../../ui/sql.tsx";
import { Empty, Problem } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

const STATUSES: Record<TestStatus, { label: string; tone: string; icon: IconName }> = {
  Success: { label: "Passed", tone: "good", icon: "check" },
  Failed: { label: "Failed", tone: "bad", icon: "remove" },
  Aborted: { label: "Aborted", tone: "warm", icon: "warning" },
};

function range(low: unknown, high: unknown): string {
  const [from, to] = [low, high].map((bound) => (typeof bound === "number" ? number(bound) : ""));
  if (from === to) return `exactly ${from}`;
  if (from && to) return `from ${from} to ${to}`;
  return from ? `at least ${from}` : `at most ${to}`;
}

function expectation({ testCase: { tableTestType, columnTestType, config } }: Test): string {
  const type = tableTestType ?? columnTestType ?? "";
  const json = (key: string) => JSON.stringify(config[key]);
  const sentences: Record<string, string> = {
    tableRowCountToEqual: `Row count is ${number(Number(config.value))}`,
    tableRowCountToBeBetween: `Row count is ${range(config.minValue, config.maxValue)}`,
    tableColumnCountToEqual: `Column count is ${json("columnCount")}`,
    columnValuesToBeUnique: "Values are unique",
    columnValuesToBeNotNull: "No value is null",
    columnValuesToBeBetween: `Values are ${range(config.minValue, config.maxValue)}`,
    columnValueLengthsToBeBetween: `Lengths are ${range(config.minLength, config.maxLength)}`,
    columnValuesToBeNotInSet: `No value is in ${json("forbiddenValues")}`,
    columnValuesToMatchRegex: `Values match ${String(config.regex)}`,
    columnValuesMissingCountToBeEqual: `Missing values number ${json("missingCountValue")}`,
  };
  return sentences[type] ?? type;
}

export function TestsTab({ table, facts, reload }: LiveTabProps) {
  const catalog = useCatalog();
  const action = useAction();
  // The server stores results only if they cover the whole table, so the answer is kept here.
  const [outcomes, setOutcomes] = useState<TestOutcome[]>();
  const tests = testsOf(table);
  const run = () => catalog.runTests(table.id).then(setOutcomes).then(reload);

  if (tests.length === 0) {
    const example = `${literal(facts.sqlName)}, 'tableRowCountToBeBetween', '{"minValue": 1}'`;
    return (
      <Card title="Tests">
        <Empty title="No tests to show">
          <p>The table's owner can add one:</p>
          <Sql text={`SELECT openmetadata.add_test(${example});`} />
        </Empty>
      </Card>
    );
  }
  const ranAt = Math.max(...tests.map((test) => test.results?.[0]?.executionTime ?? 0));
  const storedNote = ranAt > 0 && `Last run ${moment(ranAt)}`;
  return (
    <Card
      title="Tests"
      note={outcomes && !facts.readsAll ? "Run on what your role may read; not stored" : storedNote}
      actions={
        facts.readsSome && (
          <button onClick={() => action.run(run)}>
            {action.isPending ? "Running…" : "Run tests"}
          </button>
        )
      }
    >
      <Problem error={action.error} />
      <Grid headings={["Status", "On", "Expects", "Result", "History"]}>
        {tests.map((test) => (
          <TestRow
            key={test.name}
            test={test}
            outcome={outcomes?.find((each) => each.name === test.name)}
          />
        ))}
      </Grid>
    </Card>
  );
}

function TestRow({ test, outcome }: { test: Test; outcome: TestOutcome | undefined }) {
  const { columnName, results = [] } = test;
  const status = outcome?.status ?? results[0]?.testCaseStatus;
  const passed = results.filter((result) => result.testCaseStatus === "Success").length;
  return (
    <tr>
      <td>
        {status ? (
          <span class={`badge ${STATUSES[status].tone}`}>
            <Icon name={STATUSES[status].icon} />
            {STATUSES[status].label}
          </span>
        ) : (
          <span class="badge">No result</span>
        )}
      </td>
      <th scope="row">
        {columnName ? unescaped(columnName) : <span class="muted">the table</span>}
      </th>
      <td title={test.name}>{expectation(test)}</td>
      <td>{outcome?.result ?? results[0]?.result}</td>
      <td>
        <div class="runs" role="img" aria-label={`Passed ${passed} of ${results.length} runs`}>
          {results.toReversed().map(({ executionTime, testCaseStatus, result }) => (
            <span
              class={STATUSES[testCaseStatus].tone}
              title={`${moment(executionTime)}: ${result}`}
            />
          ))}
        </div>
      </td>
    </tr>
  );
}
