package io.millrace.monitor;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.TaskGroup;

/** One group's bean. It finds the group through its pool's bean, and so keeps neither alive. */
final class GroupBean implements TaskGroupMXBean {
    private static final int NONE = -1;

    private final PoolBean owner;
    private final String name;
    private final Latencies latencies;

    GroupBean(PoolBean owner, String name, Latencies latencies) {
        this.owner = owner;
        this.name = name;
        this.latencies = latencies;
    }

    private TaskGroup group() {
        return owner.pool().group(name);
    }

    GroupData toData() {
        GroupConfig config = group().config();
        return new GroupData(
                name,
                isPaused(),
                getRunning(),
                getLimit(),
                config.adaptiveMinimum().isPresent(),
                getLimitPerTenant(),
                getActiveTenants(),
                getRate(),
                getWeight(),
                getQueueCapacity(),
                config.virtualThreads() || owner.pool().config().virtualThreads(),
                SettingsText.of(config),
                getStats(),
                getLatency());
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public String getPoolName() {
        return owner.getName();
    }

    @Override
    public boolean isPaused() {
        return group().isPaused();
    }

    @Override
    public String getConfig() {
        return group().config().toString();
    }

    @Override
    public StatsData getStats() {
        return StatsData.of(group().stats(), latencies.totalsOf(name));
    }

    @Override
    public int getRunning() {
        return group().running();
    }

    @Override
    public long getQueued() {
        return group().stats().queued();
    }

    @Override
    public long getCompleted() {
        return group().stats().completed();
    }

    @Override
    public long getRejected() {
        return group().stats().rejected();
    }

    @Override
    public int getActiveTenants() {
        return group().activeTenants();
    }

    @Override
    public Latency getLatency() {
        return latencies.ofGroup(name);
    }

    @Override
    public int getLimit() {
        return group().currentLimit().orElse(NONE);
    }

    @Override
    public void setLimit(int tasks) {
        group().reconfigure(tasks == NONE ? GroupBuilder::noLimit : g -> g.limit(tasks));
    }

    @Override
    public int getLimitPerTenant() {
        return group().config().limitPerTenant().orElse(NONE);
    }

    @Override
    public void setLimitPerTenant(int tasks) {
        group().reconfigure(tasks == NONE ? GroupBuilder::noLimitPerTenant : g -> g.limitPerTenant(tasks));
    }

    @Override
    public String getRate() {
        return SettingsText.rateOf(group().config());
    }

    @Override
    public void setRate(String rate) {
        group().reconfigure(g -> SettingsText.applyRate(rate, g));
    }

    @Override
    public int getWeight() {
        return group().config().weight();
    }

    @Override
    public void setWeight(int weight) {
        group().reconfigure(g -> g.weight(weight));
    }

    @Override
    public int getQueueCapacity() {
        int capacity = group().config().queueCapacity().orElseGet(owner::getQueueCapacity);
        return capacity == Integer.MAX_VALUE ? NONE : capacity;
    }

    @Override
    public void setQueueCapacity(int capacity) {
        group().reconfigure(g -> g.queueCapacity(capacity == NONE ? Integer.MAX_VALUE : capacity));
    }

    @Override
    public String reconfigure(String settings) {
        group().reconfigure(g -> SettingsText.apply(settings, g));
        return getConfig();
    }

    @Override
    public void pause() {
        group().pause();
    }

    @Override
    public void resume() {
        group().resume();
    }

    @Override
    public int cancelWaiting() {
        return group().cancelWaiting();
    }
}
