parquetfs(1)

# NAME

parquetfs - mount Parquet files as directories of CSV, JSON and reports

# SYNOPSIS

*parquetfs* [_options_] _SOURCE_++
*parquetfs* [_options_] _SOURCE_ _MOUNTPOINT_++
*parquetfs ls* [*-l*] [_options_] _SOURCE_ [_PATH_]++
*parquetfs cat* [_options_] _SOURCE_ [_PATH_...]++
*parquetfs verify* [_options_] _SOURCE_++
*parquetfs export* [_options_] _SOURCE_ [_VIEW_] _OUT_

# EXAMPLES

```
parquetfs events.parquet
parquetfs cat events.parquet/where/status=FAIL/head.txt
parquetfs export events.parquet/select/id,fare fares.csv

parquetfs events.parquet mnt
cat mnt/stats.txt
grep FAIL mnt/data.csv
cat mnt/group/status/head.txt
cat mnt/sort/fare:desc/rows/:10/data.csv
cat mnt/where/fare:ge:50/select/id,ts/rows/-10:/data.jsonl
fusermount3 -u mnt

parquetfs cat s3://lake/sales _all/where/year=2024/count.txt
parquetfs export -o bloom=message_id parts/ _all events.parquet
```

# DESCRIPTION

_SOURCE_ is a Parquet file, a directory, a glob, or an *http://*, *https://*,
*s3://*, *gs://*, *az://*, *abfss://* or *hf://* address; or an Iceberg REST
catalog, as *iceberg+https://*. A file becomes the root of the tree. A directory is
mirrored: each Parquet file in it becomes a directory, and *\_all/* joins those
beneath it into one table. *README.txt*, in the root, is a guide to every path.
Only what is touched is read, and a source is never written to.

With _SOURCE_ alone, *parquetfs* prints its *stats.txt* and *head.txt*. For a
directory they are those of *\_all/*, with a note if that mixes splits. If its
files are not one table, they are listed, and the reason is the error.

With a _MOUNTPOINT_, it mounts the tree read-only, and returns once the mount is
ready. A missing _MOUNTPOINT_ is created. *fusermount3 -u* _MOUNTPOINT_
unmounts, as does SIGTERM. For a source named like a command, write *./ls*.

*ls*
	Lists a directory of the tree, one name a line, with no mount. On a
	terminal, names are escaped and directories end in a slash.

*cat*
	Prints files of the tree, with no mount. For a view, such as the root or
	*where/id=42*, it prints *data.csv*, and for a directory of files,
	*\_all/data.csv*. A file that fails is reported, and the rest are still
	printed. A terminal shows progress while there is nothing to print.

*verify*
	Decodes everything, and checks checksums, row counts, statistics, page
	indexes and bloom filters against the data. Prints a line for each fault.
	Of a Delta Lake or Iceberg table it checks the live files, against the log
	too. _TABLE_/versions/_NAME_ checks that version.

*export*
	Writes _VIEW_, a data directory of the tree, as the file _OUT_, whole or
	not at all. The default is the root, and a directory of files means its
	*\_all/*. An _OUT_ that ends in .csv, .tsv, .jsonl or .ndjson gets that
	text, one named as another format is refused, and any other gets Parquet.

## SOURCE and PATH as one word

Except for a mount and *verify*, _SOURCE_ may go on into the tree, as in
*events.parquet/rows/:5/data.csv* or *s3://lake/sales/\_all/count.txt*. Any
further _PATH_ starts from there, or from the root if it starts with a slash.
If the word names a file of the tree, *cat* takes each further operand as such
a word too. A real file or directory wins over a name of the tree.

A URL's query string may stand before or after the path. A question mark in a
test is part of the value if a name of the tree follows, and is otherwise
refused: write *%3F*.

## Globs

A _SOURCE_ with \*, ?, [ or \*\*, local or remote, that is not itself a file
makes the root one table of its matches. \*\* stands for any number of
directories, and in an http(s) URL a ? starts the query string. Quote a glob, as
in 'data/train-\*.parquet'. Where the shell has expanded one into several
files, the command does nothing but show the quoted form.

## Delta Lake and Iceberg

The folder of a Delta Lake table, an Iceberg table or a Spark stream is one
table, at its current version, whether it is _SOURCE_ or lies beneath it. Its
data files are not listed, but each resolves by its path. _SOURCE_ may also be
one of Iceberg's \*.metadata.json files, which is needed where only a catalog
knows the current one.

```
parquetfs s3://lake/orders mnt
cat mnt/history.txt
diff mnt/versions/-1/sort/id/data.csv mnt/sort/id/data.csv
```

*files.txt*
	The live files, with their rows, deleted rows and partition values.

*history.txt*, *history.jsonl*
	A line for each version: its number or snapshot id, its time, its
	operation, and what it added and removed.

*versions/*_NAME_*/*
	The table as it was. _NAME_ is a number or a snapshot id, *-1* for the
	version before the newest, a date or a time in UTC, an Iceberg tag or
	branch, or *newest*. The versions are not listed.

## Looking at a table

*head.txt*
	The first 20 rows of any view, aligned, with long cells cut.

*schema.txt*
	A line for each leaf: the name that a path takes, its type, and whether
	it can be null.

*profile.txt*, *profile.json*
	Exact figures for each column of any view, from its own rows: nulls,
	distinct and commonest values, quantiles, mean, and a histogram.

*columns/*_NAME_*/files/*
	In a string, binary or media column, a file for each cell that is not
	null, with its bytes as stored: *000042.jpg* is that of row 42.

*rows/*_N_*/cells/*
	In a view of one row, a file for each column that is not null, such as
	*image.jpg*, *text.txt* or *messages.json*.

*\_splits/*
	In a directory with a Hugging Face card or layout, a dataset for each
	split: *\_splits/train/*, or *\_splits/*_CONFIG_*/train/* where there are
	several configs. It is not listed.

## Queries

Each of these is a directory with all the files of a table, and they chain in
any order. A dotted _NAME_ reaches into structs, lists, maps, Variants and JSON.
A bad query holds only *error.txt*, which says why.

*where/*_NAME_*=*_VALUE_*/*, *where/*_NAME_*:*_WORD_*:*_VALUE_*/*
	The rows that pass. The words are eq, ne, lt, le, gt, ge, in, notin,
	range, has, prefix, suffix, contains, icontains, matches, null and
	notnull. *not:* before one turns it round, and *or/*_TEST_*/* widens it.

*search/*_TEXT_*/*
	The rows that hold the text in any column, whatever its case.

*select/a,b/*, *select/-a/*
	Those columns, or all but those.

*rows/10:20/*, *rows/1,5,9/*, *rows/::1000/*, *sample/*_N_[*:*_SEED_]*/*
	Rows by position, or at random.

*sort/a:desc,b/*
	The rows in order, with nulls last.

*group/a,b:sum/*
	A row for each value of a, with its count, commonest first. Besides sum
	there are mean, min, max and distinct.

# OPTIONS

*-o* _option_[,_option_...]
	Sets the options of the sections below; the last setting wins. Write a
	comma within a value as *\\,*. A command ignores those that do not
	concern it.

*-l*
	Makes *ls* put a kind, d or -, and a size in bytes before each name. A size
	that only the data can tell is shown as a question mark.

*-f*, *--foreground*
	Stays in the foreground, and logs to standard error instead of syslog.

*-d*, *--debug*
	As *-f*, and traces each request from the kernel.

*-s*
	The same as *-o threads=1*.

*--force*
	Lets *export* replace an existing _OUT_, or write one that would join the
	*\_all/* that it reads, and so repeat its rows, or would lie among the data
	files of a table that has a log. To replace a Parquet file from a single
	file, name the view too: *export --force* _SOURCE_ . _OUT_.

*--complete*
	Prints the ways to finish the last argument, for the completion of bash and
	zsh. It prints nothing if that takes over 2 seconds, or if there are over
	5,000.

*-h*, *--help*
	Shows a summary.

*-V*, *--version*
	Shows the version.

A _SIZE_ is a number of bytes, or has a unit, as in 512K, 256MB or 1.5GiB. Every
unit is a power of 1024. A _TIME_ is a number of seconds, or has one of the
units ms, s, m, h and d.

## Text

These apply to the text files of the tree, and to *export* as text.

*delimiter*=_CHAR_
	Parts the cells of CSV files. One ASCII character, or tab, space, comma,
	semicolon or pipe. The default is a comma.

*noheader*
	Leaves out the header line.

*null*=_TEXT_
	Writes a null as _TEXT_ in CSV files; a string equal to it is then quoted.
	It cannot hold the delimiter, a quote or a line end. The default is
	nothing.

*binary*=text|hex
	Writes binary values as text with \\xNN escapes, the default, or as
	hexadecimal.

*spreadsheet*
	Starts with a byte order mark, and puts an apostrophe before text that a
	spreadsheet would run as a formula.

*types*=meant|stored
	By default, a column has the meaning that pandas, Arrow, GeoParquet,
	Hugging Face or Spark recorded for it: a duration, a period, geometry, an
	index, an order of categories, a calendar. *stored* ignores all of that, in
	text, filters and exports.

## Mounting

*sizes*=auto|exact|stream
	The size of a large text file is not known until its rows are decoded.
	With auto, the default, stat and open measure the file first, except for
	streamers, listers, *du* and shells, which do not depend on its size. With
	exact, stat measures for those too, and *ls -l* becomes slow. With stream,
	every program is a streamer, and those that trust a file's size get too
	little of it.

*streamers*=_NAME_:_NAME_...
	The programs known to read front to back and to ignore the size. They
	replace the usual ones, or add to them if the list starts with +, as in
	*streamers=+dd*. The usual ones are cat, grep and head; with common options
	wc -l, file, lz4, and rg on JSONL; and for a remote source cut, paste, uniq,
	nl, base64, md5sum, b2sum, sha1sum to sha512sum, xz, bzip2, and simple
	scripts of sed, gawk and mawk. A program that is named here is a streamer
	even with options that need the size, as wc -c does.

*listers*=_NAME_:_NAME_...
	The programs known only to show sizes, which see 4096 for a file that has
	not been measured. The default is ls:dir:vdir:tree:find:mc:exa:eza:lsd.
	A list that starts with + adds to those.

*max_measure*=_SIZE_
	The most that a stat or an open may fetch from a remote source to measure
	a file, and that any reader may for a sort, a group or a profile.
	Past it the call fails with EFBIG. The default is 1G, and 0 is no
	limit.

*ttl*=_TIME_
	How long a change to the source may go unseen. The default is 1 second for
	a local source, and 60 for a remote one.

*allow_other*
	Lets every user see the mount. Of a local source it then shows only files
	that every user may read anyway, and uses no disk cache. A remote source
	is shown whole, with your credentials. Users other than root need
	user_allow_other in _/etc/fuse.conf_.

*allow_root*
	Lets root see the mount too. It also needs user_allow_other.

*auto_unmount*
	Unmounts even if the program is killed. With the fusermount3 of Debian 12,
	it works for users other than root only beside allow_root or allow_other.

*uid*=_NUMBER_
	The owner that stat gives; it does not change who may read. The default is
	the user who mounts.

*gid*=_NUMBER_
	Likewise, the group.

*fsname*=_NAME_
	The mount's name in _/proc/mounts_. The default is _SOURCE_, without a
	password or a query string.

*debug*
	The same as *-d*.

## Resources

*memory*=_SIZE_
	Bounds buffers and caches, however many programs read at once. The default
	is 256M, and the least is 1M.

*max_page*=_SIZE_
	The largest page or row that is read. A report may be as large, or larger
	if its footer is. The default is 512M.

*threads*=_COUNT_
	How many threads decode and encode. The default is one for each processor,
	up to 16.

*cache_dir*=_PATH_
	Where to keep fetched bytes, seek indexes, and unlinked files for what does
	not fit in memory. The default is _$XDG_CACHE_HOME/parquetfs_, or
	_~/.cache/parquetfs_. It can be deleted at any time.

*cache_size*=_SIZE_
	Bounds the blocks that the cache takes on disk. The default is 2G.

*nocache*
	Uses no disk cache.

## Queries and datasets

*noprune*
	Ignores statistics, page indexes and bloom filters, and tests every row.

*schema*=union|first
	Gives *\_all/* the columns of all its files, the default, or those of the
	first, which saves reading every footer.

*skip_bad_files*
	Leaves unreadable files out of *\_all/*, where they would make reads fail.
	*files.txt* lists them.

*table_format*=auto|none
	With none, the folder of a Delta Lake, Iceberg or like table is plain
	files, and its *\_all/* joins them all, with their deleted rows.

*external_paths*
	Follows the paths in a table's log that lead outside the table, to any
	local file, bucket or web server, with your credentials. Use it only for
	tables that you trust.

## Remote sources

*timeout*=_TIME_
	How long a request is retried before the read fails, and how long
	*key_command* may take. The default is 60 seconds.

*header_file*=_PATH_
	A file of HTTP headers to send, one a line. It keeps secrets off the
	command line.

*ca_file*=_PATH_
	The certificate authorities to trust, in PEM form.

*endpoint*=_URL_
	The server of _SOURCE_'s bucket or container, or the Hub. With any other
	_SOURCE_, the S3 server of its tables.

*region*=_NAME_
	The S3 region. By default it comes from the AWS configuration, or is
	discovered.

*profile*=_NAME_
	The AWS profile to use.

*warehouse*=_NAME_
	The warehouse to ask an Iceberg REST catalog for, where _SOURCE_ is
	*iceberg+https://*_HOST_/_PATH_.

*catalog_prefix*=_PREFIX_
	What follows */v1/* in the routes of a catalog that does not say so itself.

*no_sign_request*
	Reads a public bucket or container with no credentials.

*share_machine_role*
	Lets a mount with *allow_other* use the role of the instance, container or
	pod that it runs in, so that every user reads what that role may.

## Encrypted files

With either of the first two, nothing decrypted is put in the cache, and
temporary files are encrypted.

*key_file*=_PATH_
	A file of lines _NAME_ = _KEY_. _NAME_ is a key's id, a column, or
	*footer*. _KEY_ starts with *hex:*, *base64:* or *text:*.

*key_command*=_COMMAND_
	Is run with no shell, once for each key that the key file lacks. It reads
	the key's metadata, and prints the key as a _KEY_.

*aad_prefix*=_TEXT_
	The AAD prefix, for files whose writer did not store it.

*trust_footer*
	Reads a signed plaintext footer even if none of the keys confirms it.

*decrypt*
	Lets *export* write what it decrypts, and *allow_other* show it. Without
	this they refuse an encrypted file.

## Writing Parquet

These apply to *export* and to *data.parquet*.

*codec*=zstd|snappy|gzip|none
	The default is zstd.

*row_group_size*=_SIZE_
	The size to aim for in a row group. The default is 64M.

*page_size*=_SIZE_
	The size to aim for in a page. The default is 256K.

*bloom*=_COLUMN_:_COLUMN_...
	Writes bloom filters for these columns.

# FSTAB

```
/srv/lake     /mnt/lake   fuse.parquetfs  allow_other,nofail    0 0
s3://b/sales  /mnt/sales  fuse.parquetfs  profile=b,_netdev     0 0
```

The options that *mount*(8) passes on, such as defaults, ro, rw, user, noauto,
nofail, \_netdev, noatime, default_permissions and those that start with x-, are
accepted and change nothing. The mount is always ro, nosuid and nodev.

# ENVIRONMENT

*XDG_CACHE_HOME*, *TMPDIR*
	Where the cache and temporary files go.

*AWS_ACCESS_KEY_ID*, *AWS_PROFILE*, *AWS_REGION* and the other AWS variables
	Credentials and settings for S3, with _~/.aws/credentials_ and
	_~/.aws/config_.

*GOOGLE_APPLICATION_CREDENTIALS*, *STORAGE_EMULATOR_HOST* and gcloud's variables
	The same for Google Cloud Storage, with _~/.config/gcloud_.

*AZURE_STORAGE_ACCOUNT*, *AZURE_STORAGE_SAS_TOKEN* and the other Azure variables
	The same for Azure, with _~/.azure/config_ and the login of *az*.

*ICEBERG_TOKEN*, *ICEBERG_CREDENTIAL*, *ICEBERG_TOKEN_URL*, *ICEBERG_SCOPE*
	For a catalog: a bearer token; or a client's _ID_:_SECRET_, where it gets
	its tokens, and their scope.

*PARQUETFS_IGNORE_DMI*
	If set, a cloud's metadata server is asked only where a setting names it,
	even on that cloud's own machines.

*HF_TOKEN*, *HF_ENDPOINT*
	The token and the address for Hugging Face.

*http_proxy*, *https_proxy*, *all_proxy*, *no_proxy*
	As for *curl*(1).

# FILES

_MOUNTPOINT/.parquetfs/errors.log_
	The latest errors, in words. Look here when a program says only
	"Input/output error".

_MOUNTPOINT/.parquetfs/status.json_
	Bytes read, requests, memory and work in progress.

# EXIT STATUS

0 on success, 1 on a failure or a fault found by *verify*, and 2 for a mistake
in the command line.

# SEE ALSO

*fusermount3*(1), *mount.fuse3*(8), *fstab*(5)
