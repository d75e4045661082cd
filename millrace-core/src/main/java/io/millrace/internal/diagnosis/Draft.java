package io.millrace.internal.diagnosis;

import io.millrace.Finding;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A sign of trouble, as a rule describes it. {@link Causes} decides whether it is a finding or another's effect. */
final class Draft {
    /** How a sign of trouble bears on others. */
    enum Role {
        /** It is why waiting tasks do not start sooner. */
        BOTTLENECK,
        /** It is why running tasks take too long. */
        SLOWS_TASKS,
        /** It follows from any bottleneck. With none, the pool has more work than it can do. */
        QUEUEING,
        /** It follows from anything that slows tasks. */
        SLOWNESS,
        /** It may be a deadlock that the JVM cannot prove, and so lies deeper than any line that its tasks are in. */
        MAY_BE_DEADLOCK
    }

    final Finding.Kind kind;
    final String summary;
    final Map<String, Long> evidence = new LinkedHashMap<>();
    final Set<Role> roles = EnumSet.noneOf(Role.class);

    /** The ids of the threads whose state it accounts for, whether or not it shows them. */
    final Set<Long> accountsFor = new HashSet<>();

    /** The group in whose tasks it was seen, if any. */
    String group = "";

    /** Whether it is about the pool as a whole, and not one workload. */
    boolean ofWholePool;

    /** Whether its workload's waiting tasks lack only threads, and whether its running ones have most of those. */
    boolean waitsForThreads;

    boolean holdsTheThreads;

    /** Set if its tasks are late from a wait in line: the resource pool, or empty if their stacks no longer show which. */
    @Nullable
    String waitedAt;

    String subject = "";
    List<ThreadSnapshot> threads = List.of();

    /** Worded only for a finding, and from the pool as it is then, since that may need stacks. */
    Function<Remedies, String> remedy = remedies -> "";

    boolean showsBlockedWorkers;

    Draft(Finding.Kind kind, String summary) {
        this.kind = kind;
        this.summary = summary;
    }

    Draft about(String what) {
        subject = what;
        return this;
    }

    Draft waitedAt(@Nullable String resource) {
        waitedAt = resource;
        return this;
    }

    Draft figure(String name, long value) {
        evidence.put(name, value);
        return this;
    }

    Draft time(String name, long nanos) {
        return figure(name + "Millis", nanos / 1_000_000);
    }

    Draft role(Role role) {
        return roleIf(true, role);
    }

    Draft roleIf(boolean applies, Role role) {
        if (applies) {
            roles.add(role);
        }
        return this;
    }

    boolean is(Role role) {
        return roles.contains(role);
    }

    Draft threads(List<ThreadSnapshot> shown) {
        threads = shown;
        shown.forEach(thread -> accountsFor.add(thread.threadId()));
        return this;
    }

    Draft accountingFor(List<ThreadFacts> workers) {
        workers.forEach(worker -> accountsFor.add(worker.id()));
        return this;
    }

    /** Has the finding show where some of the workers are blocked, if most are. */
    Draft showingBlockedWorkers() {
        showsBlockedWorkers = true;
        return this;
    }

    Draft remedy(String advice) {
        return remedy(remedies -> advice);
    }

    Draft remedy(Function<Remedies, String> advice) {
        remedy = advice;
        return this;
    }
}
