package io.millrace.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.PoolObserver;
import io.millrace.Resize;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException;
import io.millrace.TaskTiming;
import io.millrace.micrometer.TaskPoolMetrics;
import io.millrace.spring.PoolRegistry.Member;
import io.millrace.spring.PoolRegistry.Role;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Gives each pool its meters, once it is in use. */
final class PoolMeters {
    private final MeterRegistry meters;
    private final PoolUse use;

    PoolMeters(MeterRegistry meters, PoolUse use) {
        this.meters = meters;
        this.use = use;
    }

    void add(Member member) {
        if (use.isUsed(member)) {
            bind(member);
        } else {
            member.pool().observe(new FirstUse(member));
        }
    }

    private void bind(Member member) {
        if (member.role() == Role.EXECUTOR || member.role() == Role.SCHEDULER) {
            // Boot took the bean for the JDK's pool, and has bound a few of the same meters.
            meters.find("executor.active").tag("name", member.meterName()).meters().stream()
                    .map(active -> active.getId().getTags())
                    .flatMap(tags -> meters.getMeters().stream()
                            .filter(meter -> meter.getId().getName().startsWith("executor.")
                                    && meter.getId().getTags().equals(tags)))
                    .toList()
                    .forEach(meters::remove);
        }
        new TaskPoolMetrics(member.pool(), member.meterName(), List.of()).bindTo(meters);
    }

    /** For a pool that is only looked up by name, which cannot be seen at start-up. */
    private final class FirstUse implements PoolObserver {
        private final Member member;
        private final AtomicBoolean bound = new AtomicBoolean();

        FirstUse(Member member) {
            this.member = member;
        }

        @Override
        public void onResize(Resize resize) {
            bindIfUsed();
        }

        @Override
        public void onTiming(TaskTiming timing) {
            bindOnce();
        }

        @Override
        public void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {
            bindOnce();
        }

        /** Its minimum of workers starts with no task. */
        private void bindIfUsed() {
            if (!bound.get()
                    && member.pool().stats().threads() > member.pool().config().minThreads()) {
                bindOnce();
            }
        }

        private void bindOnce() {
            if (!bound.get() && bound.compareAndSet(false, true)) {
                bind(member);
            }
        }
    }
}
