#!/usr/bin/env bash
# Stands in for Kafka's connect-distributed.sh or connect-standalone.sh, whichever it is called as.
# CONNECT_* variables go over the worker's file, as in container images.
set -euo pipefail
bin=$(dirname "$(readlink -f "$0")")
mode=distributed files=WORKER.properties
if [[ ${0##*/} == *standalone* ]]; then mode=standalone files+=' [CONNECTOR...]'; fi

# Debezium's images have short names for some settings.
take_short_names() {
  local name
  for name in BOOTSTRAP_SERVERS GROUP_ID {CONFIG,OFFSET,STATUS}_STORAGE_TOPIC {KEY,VALUE}_CONVERTER \
    OFFSET_FLUSH_{INTERVAL,TIMEOUT}_MS REST_{HOST_NAME,PORT}; do
    [[ -z ${!name-} ]] || export "CONNECT_$name=${!name}"
  done
  for name in ADVERTISED_{HOST_NAME,PORT}; do
    [[ -z ${!name-} ]] || export "CONNECT_REST_$name=${!name}"
  done
  [[ -z ${SHUTDOWN_TIMEOUT-} ]] || export CONNECT_TASK_SHUTDOWN_GRACEFUL_TIMEOUT_MS=$SHUTDOWN_TIMEOUT
}

require_variables() {
  local name missing=()
  for name in CONNECT_{GROUP_ID,{CONFIG,OFFSET,STATUS}_STORAGE_TOPIC}; do
    [[ -n ${!name-} ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  echo "${0##*/}: without a file, a worker also needs ${missing[*]}" >&2
  exit 2
}

daemon=
if [[ ${1-} == -daemon ]]; then daemon=yes && shift; fi

if (($# == 0)) && [[ $mode == distributed && -n ${CONNECT_BOOTSTRAP_SERVERS-}${BOOTSTRAP_SERVERS-} ]]; then
  take_short_names
  require_variables
  if [[ -z ${CONNECT_LISTENERS-} && ${CONNECT_REST_PORT-} =~ ^[0-9]+$ ]]; then
    export CONNECT_LISTENERS=http://${CONNECT_REST_HOST_NAME-}:$CONNECT_REST_PORT
  fi
  unset CONNECT_REST_HOST_NAME CONNECT_REST_PORT
  set -- "${bin%/*}/share/culvert/environment.properties"
elif (($# == 0)); then
  echo "USAGE: $0 [-daemon] $files" >&2
  [[ $mode == standalone ]] || echo 'Without a file, set CONNECT_BOOTSTRAP_SERVERS and the like.' >&2
  exit 1
fi

export CULVERT_ENV_PREFIX=${CULVERT_ENV_PREFIX-CONNECT_}
export CULVERT_LOG_LEVEL=${CULVERT_LOG_LEVEL-${CONNECT_LOG4J_ROOT_LOGLEVEL-}}
unset "${!CONNECT_LOG4J_@}"
[[ -n $daemon ]] || exec "$bin/culvert" "$mode" "$@"

log=${LOG_DIR:-${XDG_STATE_HOME:-$HOME/.local/state}/culvert}/connect${mode^}.out
mkdir -p "${log%/*}"
(umask 027 && : >>"$log")
nohup "$bin/culvert" "$mode" "$@" >>"$log" 2>&1 </dev/null &
echo "Started process $!, which logs to $log"
