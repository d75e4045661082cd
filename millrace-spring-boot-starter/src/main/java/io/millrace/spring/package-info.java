/**
 * Spring Boot auto-configuration. {@code @Async} methods and MVC's asynchronous requests run on the pool named
 * {@code application}, and {@code @Scheduled} jobs on {@code scheduling}, with the limits that Boot gave them; more pools are declared under {@code millrace.pools.<name>}.
 *
 * @see io.millrace.spring.MillraceProperties
 * @see io.millrace.spring.TaskPoolCustomizer
 */
@NullMarked
package io.millrace.spring;

import org.jspecify.annotations.NullMarked;
