# shellcheck shell=sh
# A PostgreSQL server in the test's directory, on a unix socket only, with pgbench's tables.

as_postgres() {
	runuser -u postgres -- "$@"
}

# start_postgres [FSYNC]: sets $server to the options that reach it.
start_postgres() {
	programs=$(find /usr/lib/postgresql -name initdb -printf '%h\n' | sort -V | tail -n 1)
	chmod 777 .
	export PGDATABASE=postgres
	as_postgres "$programs/initdb" -N -A trust data >/dev/null
	as_postgres "$programs/pg_ctl" -D data -l server.log -w -o "-c listen_addresses= -k $PWD -c fsync=${1:-off}" start >/dev/null
	at_exit "as_postgres $programs/pg_ctl -D $PWD/data -m immediate stop >/dev/null"
	# shellcheck disable=SC2034 # for the scripts that source this
	server="-h $PWD -U postgres"
	pgbench -h "$PWD" -U postgres -i -q >log 2>&1 || fail "$(cat log)"
}
