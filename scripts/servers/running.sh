# Starts and stops one server at a time, for the scripts that source this. Its log is target/servers/log.

port=${PORT:-8731}
url=http://127.0.0.1:$port/v1
group=

start() {
    mkdir -p target/servers
    setsid scripts/serve "$1" "$port" "${@:2}" >target/servers/log 2>&1 &
    group=$!
    until curl --silent --fail --noproxy '*' --output /dev/null "$url/models"; do
        kill -0 "$group" 2>/dev/null || { tail -n 40 target/servers/log; return 1; }
        sleep 2
    done
}

stop() {
    [ -n "$group" ] || return 0
    kill -KILL -- "-$group" 2>/dev/null || true
    wait "$group" 2>/dev/null || true
    group=
}

trap stop EXIT
