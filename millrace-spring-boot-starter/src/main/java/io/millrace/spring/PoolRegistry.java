package io.millrace.spring;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.PriorityOrdered;

/**
 * Every pool of the context that exists so far, the application's own included. It is made before any of them, and so
 * destroyed after them all: the last chance to end those that a failed start-up has left.
 */
final class PoolRegistry implements BeanPostProcessor, PriorityOrdered, DisposableBean {
    /** Whose a pool is, and what for. */
    enum Role {
        /** Behind Spring's executor. */
        EXECUTOR,
        /** Behind Spring's scheduler. */
        SCHEDULER,
        /** Runs the web server's requests. */
        SERVER,
        /** Any other that the starter built. */
        NAMED,
        /** A bean of the application's. */
        USERS
    }

    record Member(TaskPool pool, String beanName, String meterName, Role role, Supplier<Patience> patience) {
        String name() {
            return pool.config().name();
        }
    }

    private final ConfigurableListableBeanFactory beans;
    private final List<Member> members = new CopyOnWriteArrayList<>();
    private final Drain drain;
    private final ExitLog exitLog = ExitLog.install();
    private @Nullable Consumer<Member> listener;

    PoolRegistry(ConfigurableListableBeanFactory beans, Duration usualGrace, @Nullable Duration givenGrace) {
        this.beans = beans;
        drain = new Drain(usualGrace, givenGrace);
    }

    List<Member> members() {
        return List.copyOf(members);
    }

    /** Pools' names need not be unique, so a later one with the same name goes by its bean's. */
    Map<String, TaskPool> byName() {
        Map<String, TaskPool> pools = new TreeMap<>();
        for (Member member : members) {
            if (pools.putIfAbsent(member.name(), member.pool()) != null) {
                pools.put(member.beanName(), member.pool());
            }
        }
        return pools;
    }

    /** Finds a pool by its own name, or by the one on its meters. */
    @Nullable
    TaskPool find(String name) {
        Map<String, TaskPool> pools = byName();
        Set<String> taken = new HashSet<>();
        for (Member member : members) {
            // Namesakes' meters are numbered.
            String onMeters = member.meterName();
            for (int serial = 2; !taken.add(onMeters); serial++) {
                onMeters = member.meterName() + "-" + serial;
            }
            pools.putIfAbsent(onMeters, member.pool());
        }
        return pools.get(name);
    }

    Drain drain() {
        return drain;
    }

    void add(Member member) {
        Consumer<Member> told;
        synchronized (this) {
            if (members.stream().anyMatch(known -> known.pool().equals(member.pool()))) {
                return;
            }
            // An executor that was shut down and initialized again has a new pool.
            members.removeIf(known ->
                    known.beanName().equals(member.beanName()) && known.pool().isTerminated());
            members.add(member);
            told = listener;
        }
        if (told != null) {
            told.accept(member);
        }
    }

    /** Shows the one listener each pool, now and as more are made. */
    void forEach(Consumer<Member> action) {
        List<Member> known;
        synchronized (this) {
            listener = action;
            known = members();
        }
        known.forEach(action);
    }

    /** Finds pools that were registered ready-made, which no post-processor sees. */
    void addSingletons() {
        for (String name : beans.getBeanNamesForType(TaskPool.class, false, false)) {
            if (beans.getSingleton(name) instanceof TaskPool pool) {
                addUsers(pool, name);
            }
        }
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof TaskPool pool
                && beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name) instanceof AbstractBeanDefinition definition
                && definition.isSingleton()) {
            addUsers(pool, name);
            // Spring would call close(), which waits for a task that ignores its interrupt for as long as it runs.
            String destroy = definition.getDestroyMethodName();
            boolean closes =
                    destroy == null || destroy.equals(AbstractBeanDefinition.INFER_METHOD) || destroy.equals("close");
            if (closes && !beans.isFactoryBean(name)) {
                definition.setDestroyMethodName("");
            }
        }
        return bean;
    }

    private void addUsers(TaskPool pool, String beanName) {
        add(new Member(pool, beanName, pool.config().name(), Role.USERS, () -> Patience.USUAL));
    }

    void finish(TaskPool pool) {
        drain.finish(
                members.stream().filter(member -> member.pool().equals(pool)).toList());
    }

    @Override
    public void destroy() {
        drain.finish(members());
        exitLog.remove();
    }
}
