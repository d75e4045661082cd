package io.millrace.monitor;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.management.InstanceAlreadyExistsException;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.ObjectName;

/** The beans in the platform's MBean server. It keeps no pool alive, even one that is dropped without being closed. */
final class Registry {
    /** How the command line learns that a JVM has pools, without starting a management agent in it. */
    static final String COUNT_PROPERTY = "millrace.monitor.pools";

    static final String NAMES_PROPERTY = "millrace.monitor.names";

    private static final int NAMES_SHOWN = 8;
    private static final Pattern NEEDS_NO_QUOTES = Pattern.compile("[\\w.-]+");

    private final Map<TaskPool, Entry> byPool = new WeakHashMap<>();
    private final Set<Entry> entries = new LinkedHashSet<>();
    private final ReferenceQueue<TaskPool> collected = new ReferenceQueue<>();
    private long lastId = 1;

    private final class Entry extends WeakReference<TaskPool> {
        final PoolBean bean;
        final ObjectName name;
        final List<ObjectName> groups = new ArrayList<>();

        Entry(TaskPool pool, PoolBean bean, ObjectName name) {
            super(pool, collected);
            this.bean = bean;
            this.name = name;
        }
    }

    synchronized void add(TaskPool pool, PoolBean bean) {
        Entry entry = new Entry(pool, bean, register(bean));
        byPool.put(pool, entry);
        entries.add(entry);
        refresh();
    }

    synchronized void addGroup(TaskPool pool, TaskGroup group) {
        Entry entry = byPool.get(pool);
        if (entry != null) {
            String id = entry.name.getKeyProperty("id");
            String name = "io.millrace:type=TaskGroup,pool=" + entry.name.getKeyProperty("name") + ",name="
                    + asValue(group.name()) + (id == null ? "" : ",id=" + id);
            tryRegister(entry.bean.beanOf(group), name).ifPresent(entry.groups::add);
        }
    }

    synchronized void remove(TaskPool pool) {
        Entry entry = byPool.remove(pool);
        if (entry != null) {
            unregister(entry);
        }
        refresh();
    }

    synchronized Optional<TaskPoolMXBean> find(TaskPool pool) {
        return Optional.ofNullable(byPool.get(pool)).map(entry -> entry.bean);
    }

    /** The name may be taken by another pool, even one of another class loader. */
    private ObjectName register(PoolBean bean) {
        String base = "io.millrace:type=TaskPool,name=" + asValue(bean.getName());
        Optional<ObjectName> name = tryRegister(bean, base);
        while (name.isEmpty()) {
            name = tryRegister(bean, base + ",id=" + ++lastId);
        }
        return name.get();
    }

    private static String asValue(String name) {
        return NEEDS_NO_QUOTES.matcher(name).matches() ? name : ObjectName.quote(name);
    }

    /** Empty if the name is taken. */
    private static Optional<ObjectName> tryRegister(Object bean, String name) {
        try {
            ObjectName objectName = new ObjectName(name);
            ManagementFactory.getPlatformMBeanServer().registerMBean(bean, objectName);
            return Optional.of(objectName);
        } catch (InstanceAlreadyExistsException taken) {
            return Optional.empty();
        } catch (JMException failure) {
            throw new IllegalStateException("could not register " + name, failure);
        }
    }

    /** The groups go first, so that they are gone when another pool takes the name. */
    private void unregister(Entry entry) {
        if (entries.remove(entry)) {
            entry.groups.forEach(Registry::unregisterName);
            unregisterName(entry.name);
        }
    }

    private static void unregisterName(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (InstanceNotFoundException alreadyGone) {
            // Anyone may unregister a bean.
        } catch (JMException failure) {
            throw new IllegalStateException("could not unregister " + name, failure);
        }
    }

    private void refresh() {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            unregister((Entry) gone);
        }
        if (entries.isEmpty()) {
            System.clearProperty(COUNT_PROPERTY);
            System.clearProperty(NAMES_PROPERTY);
        } else {
            System.setProperty(COUNT_PROPERTY, String.valueOf(entries.size()));
            System.setProperty(
                    NAMES_PROPERTY,
                    entries.stream()
                            .limit(NAMES_SHOWN)
                            .map(entry -> entry.bean.getName())
                            .collect(Collectors.joining(", ", "", entries.size() > NAMES_SHOWN ? ", ..." : "")));
        }
    }
}
