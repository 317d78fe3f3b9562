# The commands available to an Emulab NS script in its safe interpreter. This file tracks only objects and
# their names. It forwards each command with `emit LINE KIND WORD...`, and ns_reader.cc interprets it.

namespace eval ::GLOBALS {
    variable pid project gid group eid experiment uid user
}

foreach {name comparison} {min < max >} {
    proc ::tcl::mathfunc::$name {best args} "
        foreach value \$args { if {\$value $comparison \$best} { ::linksmith::set best \$value } }
        return \$best"
}
unset name comparison

# A fixed seed makes a script build the same network every time, unless the script sets its own seed.
expr {srand(1)}

namespace eval ::linksmith {
    variable count 0
    variable objects
    variable unnamed
    variable members

    # Within this namespace, `set` is still Tcl's own.
    rename ::set ::linksmith::set

    # The line of the script's innermost command.
    proc line {} {
        for {set level [info frame]} {$level > 0} {incr level -1} {
            set frame [info frame $level]
            if {[dict exists $frame file] && [dict get $frame line] > 0} { return [dict get $frame line] }
        }
        return 1
    }

    proc note {args} { emit [line] {*}$args }

    proc refuse {message} { return -code error -errorcode [list LINKSMITH [line]] $message }

    proc make {} {
        variable count
        variable objects
        variable unnamed
        set object _o[incr count]
        set objects($object) $object
        set unnamed($object) 1
        return $object
    }

    proc is_object {word} {
        variable objects
        info exists objects($word)
    }

    # Names an object after the variable that it is assigned to, and returns the value to store there.
    proc christen {object variable} {
        variable objects
        variable unnamed
        unset unnamed($object)
        set name [string map {( - ) {} , -} [string trimleft $variable :]]
        note name $object $name
        # A name such as `switch` cannot also be the object's command.
        if {[is_object $name] || [namespace which -command ::$name] ne ""} { return $object }
        set objects($name) $object
        return $name
    }

    # Whether a command prints, or ends the experiment, as the usual procedure `finish` does.
    proc only_reports {command args} {
        if {$command eq "exec"} { return [expr {[lindex $args 0] in {nam xgraph}}] }
        if {[info procs ::$command] eq ""} { return [expr {$command in {puts flush close exit}}] }
        set ends 0
        foreach line [split [info body ::$command] "\n;"] {
            if {[regexp {^\s*(exit|\$\S+\s+halt)\M} $line]} {
                set ends 1
            } elseif {![regexp {^\s*($|#|(global|puts|flush|close|exec\s+(nam|xgraph)|\$\S+\s+flush-trace)\M)} $line]} {
                return 0
            }
        }
        return $ends
    }

    # Passes on the commands of an event's script. `owner` is the simulator, a timeline or a sequence.
    proc schedule {owner time script level} {
        foreach command [split $script "\n;"] {
            set command [string trim $command]
            if {$command eq "" || [string index $command 0] eq "#"} continue
            set words [uplevel #$level list $command]
            if {[is_object [lindex $words 0]]} {
                note event $owner $time {*}$words
            } elseif {[only_reports {*}$words]} {
                note ignored "the event '[lindex $words 0]'"
            } elseif {[namespace which -command ::[lindex $words 0]] ne "" || [lindex $words 0] eq "exec"} {
                note unsupported "the event '[lindex $words 0]', which runs Tcl"
            } else {
                refuse "the event '$command' does not begin with a link, a LAN, a queue or a source"
            }
        }
    }

    # `level` is the caller's stack level.
    proc call {level object method args} {
        variable objects
        variable members
        set object $objects($object)
        switch -- $method {
            set {
                lassign $args member value
                if {[llength $args] == 2} {
                    note call {} $object set $member $value
                    set members($object,$member) $value
                }
                if {[info exists members($object,$member)]} { return $members($object,$member) }
                refuse "'$member' can be read only after the script has set it"
            }
            at {
                if {[llength $args] < 2} { refuse {write an event as: $ns at TIME "$link down"} }
                schedule $object [lindex $args 0] [join [lrange $args 1 end]] $level
            }
            append { schedule $object 0 [join $args] $level }
            make-simulated { uplevel #$level [join $args] }
            define-template-parameter { uplevel #$level [list ::linksmith::set {*}[lrange $args 0 1]] }
            default {
                set result [make]
                note call $result $object $method {*}$args
                if {$method eq "event-sequence"} { schedule $result 0 [lindex $args 0] $level }
                return $result
            }
        }
    }

    proc ::set {args} {
        ::linksmith::set value [uplevel 1 [list ::linksmith::set {*}$args]]
        lassign $args name
        if {[llength $args] == 2 && [info exists ::linksmith::unnamed($value)] && [info exists ::$name] &&
                [::linksmith::set ::$name] eq $value} {
            return [::linksmith::set ::$name [::linksmith::christen $value $name]]
        }
        return $value
    }

    proc new_object {class args} {
        set object [make]
        note new $object $class
        return $object
    }

    proc source_file {path} {
        if {![string match *tb_compat.tcl $path]} {
            refuse "a script cannot read other files; put the text of '$path' here"
        }
    }

    proc unknown_command {command args} {
        if {[is_object $command]} {
            if {[llength $args] == 0} { refuse "'$command' is an object, and needs a method after it" }
            return [call [expr {[info level] - 1}] $command {*}$args]
        }
        if {[string match tb-* $command]} { return [note testbed $command {*}$args] }
        if {[regexp {^(Agent|Application|Queue|Node|Simulator)(/|$)} $command]} {
            if {[lindex $args 0] eq "set" && [llength $args] == 3} { return [note default $command {*}[lrange $args 1 2]] }
            return [note unsupported "$command [lindex $args 0]"]
        }
        if {$command in {cd exec file glob load open pwd socket}} {
            refuse "'$command' is not allowed: a script cannot run a program, touch a file or open a socket"
        }
        refuse "there is no command or object '$command'"
    }

    proc print {args} { note ignored puts }

    interp alias {} ::new {} ::linksmith::new_object
    interp alias {} ::source {} ::linksmith::source_file
    interp alias {} ::unknown {} ::linksmith::unknown_command
    interp alias {} ::puts {} ::linksmith::print
}

# Remove commands that a safe interpreter keeps but no NS script needs.
namespace delete ::tcl::unsupported
rename ::tcl::chan::pipe {}
rename ::interp {}
