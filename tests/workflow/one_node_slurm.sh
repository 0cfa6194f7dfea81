#!/bin/bash
# one_node_slurm.sh FOLDER COMMAND...
#
# Runs the command, as root, beside a real Slurm of one node. All of it lives in namespaces of its
# own: it has no network but loopback, sees no other Slurm's files, and ends with the command.
set -euo pipefail

if [ $$ != 1 ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
state=$1
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without an address besides 127.0.0.1, each look-up stalls
mkdir -p "$state"/{etc,controller,node}
mount --bind "$state/etc" /etc/slurm # the executor plugin drops SLURM_CONF
mount -t tmpfs tmpfs /run

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=/run/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MailProg=/bin/true
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES
CONF

mungekey --create --keyfile /run/munge.key
munged --force --key-file /run/munge.key --socket /run/munge.socket --pid-file /run/munge.pid \
    --seed-file /run/munge.seed --log-file "$state/munge.log"
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 0.2; done'
"$@"
