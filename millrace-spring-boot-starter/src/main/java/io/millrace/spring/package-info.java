/**
 * Spring Boot auto-configuration. {@code @Async}, {@code @Scheduled} and MVC's asynchronous requests run on the pool
 * named {@code application}; more pools are declared under {@code millrace.pools.<name>}.
 *
 * @see io.millrace.spring.MillraceProperties
 * @see io.millrace.spring.TaskPoolCustomizer
 */
@NullMarked
package io.millrace.spring;

import org.jspecify.annotations.NullMarked;
