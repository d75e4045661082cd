package io.millrace.examples

import io.millrace.Priority
import io.millrace.TaskPool
import java.util.concurrent.CopyOnWriteArrayList
import kotlin.time.Duration.Companion.days
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.toJavaDuration
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.future.await
import kotlinx.coroutines.joinAll
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AutoClose
import org.junit.jupiter.api.Test

/** The pool as the dispatcher of coroutines. It has one thread, so anything that held the thread would show. */
class CoroutinesTest {
    @AutoClose
    private val pool = TaskPool.builder("coroutines").threads(1).aging(1.days.toJavaDuration()).build()

    // A resumption continues accepted work: it must not wait for room, and a refusal would cancel the coroutine.
    private val normal = pool.asContinuation().asCoroutineDispatcher()
    private val urgent = pool.withPriority(Priority.HIGH).asContinuation().asCoroutineDispatcher()

    private fun thread() = Thread.currentThread().name

    @Test
    fun `many coroutines suspend and resume on one thread, whatever the capacity`(): Unit = runBlocking {
        pool.reconfigure { it.queueCapacity(1) }

        val threads = List(1000) {
            async(normal) {
                delay(20.milliseconds)
                thread()
            }
        }

        assertThat(threads.awaitAll()).allMatch { it.startsWith("coroutines-worker-1") }
        assertThat(pool.stats().rejected()).isZero()
    }

    @Test
    fun `an urgent coroutine goes first`(): Unit = runBlocking {
        val order = CopyOnWriteArrayList<String>()
        pool.pause()
        val jobs = List(3) { launch(normal) { order += "normal" } } + launch(urgent) { order += "urgent" }
        pool.resume()
        jobs.joinAll()

        assertThat(order).containsExactly("urgent", "normal", "normal", "normal")
    }

    @Test
    fun `delay can use the pool's timers, and cancelling frees one`(): Unit = runBlocking {
        pool.unowned().asCoroutineDispatcher().use { timed ->
            val cleanedUpOn = CompletableDeferred<String>()
            val job = launch(timed) {
                try {
                    delay(1.days)
                } finally {
                    cleanedUpOn.complete(thread())
                }
            }
            withContext(timed) { assertThat(pool.stats().pendingTimers()).isEqualTo(1) }

            job.cancelAndJoin()

            assertThat(cleanedUpOn.await()).startsWith("coroutines-worker-1")
            assertThat(pool.stats().pendingTimers()).isZero()
        }
        assertThat(pool.isShutdown).isFalse()
    }

    @Test
    fun `a coroutine awaits a task without holding the thread`(): Unit = runBlocking {
        val answer = withContext(normal) { pool.submit<Int> { 6 * 7 }.await() }

        assertThat(answer).isEqualTo(42)
    }
}
