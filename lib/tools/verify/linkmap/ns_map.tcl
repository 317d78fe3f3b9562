# The second reader of Emulab NS scripts. It runs the script in $bytes in a safe child interpreter, which passes up
# every command that it lacks, and gives a line for each direction: LINK FROM TO BIT/S SECONDS LOSS.
#
# As on Emulab, every member of a link or a LAN has a leg towards it and a leg from it. A leg is {DELAY RATE LOSS}.

set objects 0
set parts 0
set running 0
set networks {}

proc figure {text factors} {
    regexp {^\s*([0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)\s*$} $text -> number unit
    foreach {pattern factor} $factors {
        if {[regexp -nocase "^(?:$pattern)\$" $unit]} { return [expr {[scan $number %f] * $factor}] }
    }
    error "it does not know the unit of '$text'"
}

proc rate {text} {
    if {$text in {* ~}} { return 0 }
    expr {round([figure $text {(b|bps|bit)? 1 k(b|bps|bit)? 1e3 m(b|bps|bit)? 1e6 g(b|bps|bit)? 1e9}])}
}

proc delay {text} {
    figure $text {(s|sec\\w*)? 1 ms\\w*|milli\\w* 1e-3 (u|\u00b5|\u03bc)s\\w*|micro\\w* 1e-6 ns\\w*|nano\\w* 1e-9 min\\w* 60}
}

proc loss {text} { figure $text {{} 1} }
proc leg_of {delay rate loss} { list [delay $delay] [rate $rate] [loss $loss] }

proc fresh {} {
    set object _o[incr ::objects]
    set ::known($object) $object
    set ::nameless($object) 1
    return $object
}

# In place of the script's `set`. An object takes the name of the first global variable that it is put in.
proc assign {variable args} {
    set value [child invokehidden set $variable {*}$args]
    if {![llength $args] || ![info exists ::nameless($value)]} { return $value }
    if {[catch {child invokehidden set ::$variable} held] || $held ne $value} { return $value }
    unset ::nameless($value)
    set name [regsub -all {[(,]} [regsub -all {^:+|\)} $variable {}] -]
    if {[info exists ::known($name)]} { return $value }
    set ::known($name) $value
    set ::names($value) $name
    if {[child eval [list namespace which -command ::$name]] ne ""} { return $value }
    child invokehidden set ::$variable $name
}

proc set_legs {network members index value} {
    foreach member $members {
        foreach way {up down} { lset ::legs($network,$member,$way) $index $value }
    }
}

proc join_up {network kind words rate delay} {
    set members [lmap word $words { set ::known($word) }]
    foreach member $members {
        # Such as a block store.
        if {![info exists ::nodes($member)]} return
        foreach way {up down} { set ::legs($network,$member,$way) [list [expr {[delay $delay] / 2}] [rate $rate] 0] }
    }
    set ::names($network) tb$kind-[dict get {link l lan lan} $kind][incr ::parts]
    set ::members($network) $members
    if {$kind eq "link"} { set ::between([lsort $members]) $network }
    lappend ::networks $kind $network
}

proc invoke {object method arguments} {
    lassign $arguments first second third fourth
    switch -- $method {
        at - append return
        make-simulated { return [child eval [join $arguments]] }
        define-template-parameter { return [child invokehidden set $first $second] }
        set {
            if {[llength $arguments] == 2} { set ::fields($object,$first) $second }
            return $::fields($object,$first)
        }
    }
    set result [fresh]
    if {$::running || ![info exists ::simulators($object)]} { return $result }
    switch -- $method {
        run { set ::running 1 }
        node - nsenode { set ::nodes($result) [set ::names($result) tbnode-n[incr ::parts]] }
        duplex-link { join_up $result link [list $first $second] $third $fourth }
        make-lan - make-cloud { join_up $result lan [regexp -all -inline {[^\s{}]+} $first] $second $third }
    }
    return $result
}

proc testbed {command arguments} {
    set values [lassign $arguments first second]
    foreach word {first second} {
        if {[info exists ::known([set $word])]} { set $word $::known([set $word]) }
    }
    switch -- $command {
        tb-set-link-loss - tb-set-lan-loss {
            if {[llength $arguments] == 3} { set first $::between([lsort [list $first $second]]) }
            set_legs $first $::members($first) 2 [expr {1 - sqrt(1 - [loss [lindex $arguments end]])}]
        }
        tb-set-link-simplex-params {
            set ::legs($first,$second,up) [leg_of {*}$values]
            set ::legs($first,[lsearch -inline -not -exact $::members($first) $second],down) {0 0 0}
        }
        tb-set-lan-simplex-params {
            set ::legs($first,$second,up) [leg_of {*}[lrange $values 0 2]]
            set ::legs($first,$second,down) [leg_of {*}[lrange $values 3 5]]
        }
        tb-set-node-lan-params { foreach way {up down} { set ::legs($second,$first,$way) [leg_of {*}$values] } }
        tb-set-node-lan-delay { set_legs $second $first 0 [delay {*}$values] }
        tb-set-node-lan-bandwidth { set_legs $second $first 1 [rate {*}$values] }
        tb-set-node-lan-loss { set_legs $second $first 2 [loss {*}$values] }
    }
}

proc lacking {command args} {
    if {[info exists ::known($command)]} { return [invoke $::known($command) [lindex $args 0] [lrange $args 1 end]] }
    if {$command eq "new"} {
        set object [fresh]
        if {[lindex $args 0] eq "Simulator"} { set ::simulators($object) 1 }
        return $object
    }
    if {$command eq "exit"} { set ::running 1; error exit }
    if {[string match tb-* $command] && !$::running} { testbed $command $args }
    return
}

proc line {network from to legs} {
    lassign {0 0 1} delay rate survival
    foreach leg $legs {
        lassign $leg own_delay own_rate own_loss
        set delay [expr {$delay + $own_delay}]
        if {$rate == 0 || ($own_rate > 0 && $own_rate < $rate)} { set rate $own_rate }
        set survival [expr {$survival * (1 - $own_loss)}]
    }
    return "$::names($network) $::names($from) $::names($to) $rate $delay [expr {1 - $survival}]\n"
}

# A safe interpreter borrows these two from its parent.
namespace eval tcl::mathfunc {
    proc min {args} { lindex [lsort -real $args] 0 }
    proc max {args} { lindex [lsort -real $args] end }
}

interp create -safe child
child alias unknown lacking
child alias puts list
child hide set
child alias set assign
child eval {
    namespace eval GLOBALS { variable pid project gid group eid experiment uid user }
    expr {srand(1)}
}
set script [string map {\r\n \n \r \n \ufeff {}} [lindex [split [encoding convertfrom utf-8 $bytes] \x1a] 0]]
regsub -all {[ \t]+\n} $script \n script
if {[catch {child eval $script} cause] == 1 && !$running} { error $cause }

set map ""
foreach {kind network} $networks {
    foreach node $members($network) {
        set up $legs($network,$node,up)
        if {$kind eq "lan"} {
            append map [line $network $node $network [list $up]]
            append map [line $network $network $node [list $legs($network,$node,down)]]
        } else {
            set peer [lsearch -inline -not -exact $members($network) $node]
            append map [line $network $node $peer [list $up $legs($network,$peer,down)]]
        }
    }
}
set map
