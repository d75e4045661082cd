/**
 * Makes a Spring Boot 4 application a node, from properties under {@code millrace.cluster} and methods marked
 * {@link io.millrace.cluster.spring.TaskHandler}.
 */
@NullMarked
package io.millrace.cluster.spring;

import org.jspecify.annotations.NullMarked;
