# Open vSwitch's database, in the run's own folder.
setup:
  - run: [ovsdb-tool, create, "{run}/conf.db", /usr/share/openvswitch/vswitch.ovsschema]
  - start: [ovsdb-server, "{run}/conf.db", "--remote=punix:{run}/db.sock", --pidfile]
    env: {OVS_RUNDIR: "{run}"}
    ready: [ovs-vsctl, --no-wait, init]
