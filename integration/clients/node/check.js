// Usage: node check.js PORT DATABASE sasl|nosasl|http. Prints what hive-driver reads, as JSON.
const hive = require("hive-driver");
const { TCLIService, TCLIService_types: types } = hive.thrift;

const [port, database, transport] = process.argv.slice(2);
const utils = new hive.HiveUtils(types);
const login = { username: "node", password: "x" };
const transports = {
  sasl: () => [new hive.connections.TcpConnection(), new hive.auth.PlainTcpAuthentication(login)],
  nosasl: () => [new hive.connections.TcpConnection(), new hive.auth.NoSaslAuthentication()],
  http: () => [new hive.connections.HttpConnection(), new hive.auth.PlainHttpAuthentication(login)],
};

async function rows(pending) {
  const operation = await pending;
  await utils.waitUntilReady(operation, false, () => {});
  await utils.fetchAll(operation);
  await operation.close();
  return utils.getResult(operation).getValue();
}

async function main() {
  const client = new hive.HiveClient(TCLIService, types);
  await client.connect({ host: "127.0.0.1", port, options: { path: "/cliservice" } }, ...transports[transport]());
  const session = await client.openSession({ client_protocol: types.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10 });
  const run = (sql) => rows(session.executeStatement(sql, { runAsync: true }));
  const report = {
    people: await run(`SELECT id, name, tags FROM ${database}.people ORDER BY id`),
    numbers: (await run("SELECT posexplode(split(space(249), ' '))")).length,
    tables: (await rows(session.getTables({ schemaName: database }))).map((row) => row.TABLE_NAME),
    error: await run("SELECT * FROM missing").catch((error) => error.message),
  };
  await session.close();
  client.close();
  console.log(JSON.stringify(report));
}

main();
