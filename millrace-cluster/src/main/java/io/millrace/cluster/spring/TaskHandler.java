package io.millrace.cluster.spring;

import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.cluster.ClusterTask;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a bean's method as the handler of a type of task. Its one parameter is the task's data, or a
 * {@link ClusterTask} of it, and what it returns is the result. It is called through the bean's proxy, so advice such
 * as a transaction applies, and the task ends when it returns.
 *
 * <pre>
 * &#64;TaskHandler("charge")
 * Receipt charge(Order order) { ... }
 * </pre>
 *
 * <p>The method must be on the type that the bean is declared with. Text attributes may hold {@code ${...}}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface TaskHandler {
    /** {@return the name of the task type} */
    String value();

    /** {@return the name of a {@link Submitter} bean to run on; by default the node's pool} */
    String runOn() default "";

    /** {@return the name of a {@link TaskGroup} to run in, of the node's pool or of the pool that {@link #runOn} names} */
    String group() default "";

    /** {@return how often it may throw; by default {@code millrace.cluster.attempts}} */
    String attempts() default "";

    /** {@return the failures that are not worth another attempt} */
    Class<? extends Throwable>[] noRetryFor() default {};
}
