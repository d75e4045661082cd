package io.millrace.spring;

import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Gives an {@code @Async} or {@code @Scheduled} method its group, priority, timeouts, retries, key and tenant. On a class,
 * it applies to those of its methods that have none of their own.
 *
 * <pre>
 * &#64;Async
 * &#64;TaskOptions(group = "partner", tenant = "#order.customer", attempts = 3, runTimeout = "5s")
 * public CompletableFuture&lt;Quote&gt; quote(Order order) { ... }
 * </pre>
 *
 * <p>Times are written as in properties. They and the group may hold <code>${...}</code> placeholders. A wrong name or value
 * stops start-up.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective(ArgumentHints.class)
public @interface TaskOptions {
    /**
     * {@return the name of a {@link TaskGroup}} It is looked for in the pool that would run the method and then, unless the
     * method names that pool, in the others.
     */
    String group() default "";

    /** {@return the priority} */
    Priority priority() default Priority.NORMAL;

    /** {@return how long each attempt may wait to start, such as {@code 2s}} */
    String queueTimeout() default "";

    /** {@return how long each attempt may run before it is interrupted} */
    String runTimeout() default "";

    /** {@return how many times a call is tried in all, as in {@link Retry#upTo}} */
    int attempts() default 1;

    /** {@return the back-off after the first failure, which then doubles; by default 100 ms} */
    String backoff() default "";

    /** {@return the limit to the back-off; by default 10 s, or the first back-off if that is longer} */
    String maxBackoff() default "";

    /** {@return the failures that are retried, with their subclasses; by default those of {@link Retry#upTo}} */
    Class<? extends Throwable>[] retryOn() default {};

    /**
     * {@return a SpEL expression for the {@linkplain Submitter#withKey key}, such as {@code #order.id}} Calls with equal keys
     * run one at a time and in order, among all the methods on one pool. A call whose key is null is refused.
     */
    String key() default "";

    /** {@return a SpEL expression for the {@linkplain Submitter#withTenant tenant}} Null stands for no tenant. */
    String tenant() default "";
}
