// Prints what node-postgres reads and writes, as JSON. The arguments are its settings and a query.
const { Client } = require("pg");

async function main(settings, summary) {
  const client = new Client(JSON.parse(settings));
  await client.connect();
  const seen = { summaries: [] };
  for (let least = 0; least < 3200; least += 400) {
    const result = await client.query({ name: "summary", text: summary, values: [least] });
    seen.summaries.push(result.rows);
  }
  // With `rows`, it fetches from a suspended portal.
  const all = await client.query({ text: "SELECT * FROM orders ORDER BY id", rows: 700 });
  seen.rows = all.rows;
  seen.types = all.fields.map((field) => [field.name, field.dataTypeID, field.dataTypeModifier]);

  await client.query("CREATE TABLE from_node (id int PRIMARY KEY, at timestamptz, doc jsonb)");
  const insert = "INSERT INTO from_node VALUES ($1, $2, $3)";
  await client.query("BEGIN");
  for (const id of [1, 2, 3]) await client.query(insert, [id, new Date(id * 1001), { id }]);
  await client.query("COMMIT");
  seen.duplicate = await client.query(insert, [1, null, null]).catch((error) => error.code);
  seen.deleted = (await client.query("DELETE FROM from_node WHERE id = ANY($1)", [[2, 9]])).rowCount;
  seen.written = (await client.query("SELECT * FROM from_node ORDER BY id")).rows;
  await client.end();
  console.log(JSON.stringify(seen));
}

main(...process.argv.slice(2));
