// ClickHouse doing one job, as peer.py does: clickhouse.js CHDB_FOLDER QUERY FORMAT TARGET READS.
const fs = require("fs");
const [folder, query, format, target, reads] = process.argv.slice(2);
const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync("/proc/self/io", "ascii"))[1]);
const session = new (require(folder).Session)();
// This also starts the engine, off the clock.
session.query(`SET output_format_parquet_compression_method = 'zstd',
               storage_file_read_method = '${reads}'`);

// By descriptor, so that it cannot replace or remove /dev/null.
const out = `/proc/self/fd/${fs.openSync(target, "w")}`;
const readBefore = bytesRead(), started = performance.now();
session.query(`${query} INTO OUTFILE '${out}' APPEND FORMAT ${format}`);
console.log((performance.now() - started) / 1000, bytesRead() - readBefore);
session.cleanup();
