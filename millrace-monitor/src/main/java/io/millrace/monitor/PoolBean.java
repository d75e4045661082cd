package io.millrace.monitor;

import io.millrace.PoolBuilder;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;

/** One pool's bean. It only delegates. */
final class PoolBean implements TaskPoolMXBean {
    private static final int UNBOUNDED = -1;

    private final WeakReference<TaskPool> reference;
    private final String name;
    private final Latencies latencies;
    private final Tracer tracer;

    PoolBean(TaskPool pool, Latencies latencies, Tracer tracer) {
        this.reference = new WeakReference<>(pool);
        this.name = pool.config().name();
        this.latencies = latencies;
        this.tracer = tracer;
    }

    GroupBean beanOf(TaskGroup group) {
        return new GroupBean(this, group.name(), latencies);
    }

    TaskPool pool() {
        TaskPool pool = reference.get();
        if (pool == null) {
            throw new IllegalStateException("The pool was dropped without being closed, and is gone");
        }
        return pool;
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public String getState() {
        return pool().state().name();
    }

    @Override
    public boolean isPaused() {
        return pool().isPaused();
    }

    @Override
    public boolean isHealthy() {
        return pool().diagnose().isHealthy();
    }

    @Override
    public String getConfig() {
        return pool().config().toString();
    }

    @Override
    public Map<String, String> getSettings() {
        return SettingsText.of(pool().config());
    }

    @Override
    public StatsData getStats() {
        return StatsData.of(pool().stats(), latencies.totals());
    }

    @Override
    public int getThreads() {
        return pool().stats().threads();
    }

    @Override
    public int getBusyThreads() {
        return pool().stats().busyThreads();
    }

    @Override
    public long getQueued() {
        return pool().stats().queued();
    }

    @Override
    public long getCompleted() {
        return pool().stats().completed();
    }

    @Override
    public long getRejected() {
        return pool().stats().rejected();
    }

    @Override
    public List<GroupData> getGroups() {
        return pool().groups().stream().map(group -> beanOf(group).toData()).toList();
    }

    @Override
    public List<ResizeData> getResizes() {
        return pool().resizes().stream().map(ResizeData::of).toList();
    }

    @Override
    public Latency getLatency() {
        return latencies.all();
    }

    @Override
    public List<Latency> getLatencyByPriority() {
        return latencies.byPriority();
    }

    @Override
    public List<Latency> getLatencyByName() {
        return latencies.byName();
    }

    @Override
    public Latency getTimerLatency() {
        return latencies.timers();
    }

    @Override
    public int getMinThreads() {
        return pool().config().minThreads();
    }

    @Override
    public void setMinThreads(int min) {
        if (pool().config().virtualThreads()) {
            throw new IllegalArgumentException("A pool of virtual threads has no minimum");
        }
        pool().reconfigure(b -> b.threads(min, b.toConfig().maxThreads()));
    }

    @Override
    public int getMaxThreads() {
        return pool().config().maxConcurrency();
    }

    @Override
    public void setMaxThreads(int max) {
        pool().reconfigure(b -> b.threads(b.toConfig().minThreads(), max));
    }

    @Override
    public int getQueueCapacity() {
        return pool().config().queueCapacity().orElse(UNBOUNDED);
    }

    @Override
    public void setQueueCapacity(int capacity) {
        pool().reconfigure(capacity == UNBOUNDED ? PoolBuilder::unboundedQueue : b -> b.queueCapacity(capacity));
    }

    @Override
    public DiagnosisData diagnose() {
        return DiagnosisData.of(pool().diagnose());
    }

    @Override
    public List<TaskData> listTasks(int limit) {
        return pool().listTasks(limit).stream().map(TaskData::of).toList();
    }

    @Override
    public boolean cancelTask(long id) {
        return pool().cancelTask(id);
    }

    @Override
    public TraceData trace(long cursor) {
        return tracer.read(cursor);
    }

    @Override
    public String reconfigure(String settings) {
        pool().reconfigure(b -> SettingsText.apply(settings, b));
        return getConfig();
    }

    @Override
    public void pause() {
        pool().pause();
    }

    @Override
    public void resume() {
        pool().resume();
    }
}
