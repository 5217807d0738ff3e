/* A path in the tree of the fixtures' folder: operators, literals of every type, and names. */
#include "browser.h"
#include "fuzz.h"

bool fuzz_one(pq_bytes input)
{
    /* Kept, as a mount keeps it, since reading the footers again would be most of the work. */
    static fuzz_browser browser;
    if (!browser.tree)
        browser = fuzz_browser_open(PQ_TEST_DATA);
    PQ_AUTO_FREE char *path = pq_format("%.*s", PQ_BYTES_ARG(input));
    PQ_AUTO_BUFFER pq_buffer text = {0};
    return fuzz_browse(&browser, path, &text);
}

void fuzz_seeds(fuzz_sink *sink)
{
    static const char *const views[] = {
        "sample.parquet/where/status=FAIL/where/fare:ge:50/select/id,ts/rows/:100",
        "sample.parquet/where/ts:range:2024-01..2024-02-03 04:05+01:00",
        "sample.parquet/where/addr.city:in:Lisbon,Washington%2C D.C./select/_row,_file,addr.zip",
        "sample.parquet/row_groups/002/where/message_id:prefix:M-4/rows/-3:-1",
        "sample.parquet/columns/addr/columns/city/rows/42",
        "pages.indexed.parquet/where/sparse:null/where/key=K-7/where/_row:lt:300",
        "names.parquet/select/a%2Fb,%2Ddash,50%25",
        "types.parquet/where/bool=true/where/int8:lt:1000/where/uint64:gt:-1.5e3",
        "types.parquet/where/float16:ne:NaN/where/float=-0.0/where/double:le:Infinity",
        "types.parquet/where/decimal9=12.50/where/decimal76:range:-1e30..0.5",
        "types.parquet/where/date:gt:-00001-12-31/where/time_us:eq:12:00",
        "types.parquet/where/ts_ns=2024-01-31T12:00:00.000000001",
        "types.parquet/where/binary=\\x00\\x01\\x7F/where/fixed=abcdef/where/string=",
        "types.parquet/where/uuid=00010203-0405-0607-0809-0a0b0c0d0e0f",
        "sample.parquet/where/tags:not:has:app/or/addr.city:icontains:SÃO/or/_row:suffix:7",
        "sample.parquet/where/message_id:matches:^M-(\\d)\\1$/where/status:notin:OK,RETRY",
        "sample.parquet/where/id:eq:1/or/id:eq:2/or/fare:not:lt:5",
        "types.parquet/search/e%CC%81",
        "nested.parquet/search/1",
        "variant.shredded.parquet/where/v:not:range:1..9/or/v.a:has:x",
        "int96.parquet/where/far:ge:9999-12-31",
        "duckdb.parquet/where/interval=P14M3DT4.005S",
        "geometry.parquet/where/g:notnull",
        "meant/geopandas.parquet/where/took:range:-1 days +23:58:30..P1DT1.5S/where/took:ne:1h30m",
        "meant/geopandas.parquet/where/month:in:2024-01,2024Q2/where/year:le:2024/where/ok=true",
        "meant/geopandas.parquet/where/size:ge:small/where/label=pos",
        "meant/polars.parquet/where/size:gt:small/where/n:lt:1e38/where/u:gt:-1",
        "sample.parquet/where/status=='FAIL' AND fare>=50 && addr.city in ('a', “b”)",
        "sample.parquet/where/status:in:[OK, FAIL]/where/message_id:ne:%M-4*|x or status=y",
        "sample.parquet/where/addr.city=Ma%CC%81laga, Cádiz/where/status:range:'A'..'Z'",
        "sample.parquet/select/-ts,-addr/search/MA%CC%81LAGA",
        "sample.parquet/rows/1,5,9,-1/rows/::2",
        "sample.parquet/where/tags:has:a/or/tags:null/sample/100:7/sample/5",
        "nested.parquet/where/points.x:gt:0/or/map:has:a/select/points.label,map.key,map.a,matrix",
        "duckdb.parquet/where/json.a=1/select/json.a.b",
        "variant.shredded.parquet/where/v.tags:has:x/or/v.extra.k:ge:1.5/select/v.name,v",
        "sample.parquet/sort/fare:desc,addr.city:asc,tags/rows/:10/select/_row,id",
        "sample.parquet/group/status,fare:sum,fare:mean,ts:min,id:distinct/sort/fare_sum:desc",
        "types.parquet/sort/float16,decimal76:desc,uuid/group/bool,uint64:sum,binary:max",
        "nested.parquet/group/matrix,struct/where/count:gt:1/group/count:sum",
    };
    static const char *const files[] = {"data.csv", "count.txt", "stats.txt", "profile.txt",
                                        "where/README.txt"};
    for (size_t view = 0; view < PQ_COUNT(views); view++)
        for (size_t file = 0; file < PQ_COUNT(files); file++) {
            PQ_AUTO_FREE char *path = pq_format("%s/%s", views[view], files[file]);
            sink(pq_bytes_of(path));
        }
    sink(pq_bytes_of("sample.parquet/where/id=7/explain.txt"));
    sink(pq_bytes_of("sample.parquet/where/id=7/where/tags:has:a/or/fare:not:lt:3/explain.txt"));
    sink(pq_bytes_of("nested.parquet/profile.json"));
    sink(pq_bytes_of("sample.parquet/sort/id/group/README.txt"));
    sink(pq_bytes_of("sample.parquet/where/stauts=OK/error.txt"));
    sink(pq_bytes_of("sample.parquet/where/id=1/or/id=2/error.txt"));
    sink(pq_bytes_of("tiny.parquet/./rows/1:/../../select/list/data.parquet"));
}
