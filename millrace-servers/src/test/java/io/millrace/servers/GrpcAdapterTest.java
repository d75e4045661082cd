package io.millrace.servers;

import static io.millrace.servers.HttpServerContract.CAPACITY;
import static io.millrace.servers.HttpServerContract.THREADS;
import static io.millrace.servers.HttpServerContract.small;
import static io.millrace.servers.HttpServerContract.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GrpcAdapterTest {
    private static final MethodDescriptor<String, String> HOLD = method("Hold", MethodType.UNARY);
    private static final MethodDescriptor<String, String> CHAT = method("Chat", MethodType.BIDI_STREAMING);

    private final Semaphore release = new Semaphore(0);
    private final AtomicInteger held = new AtomicInteger();
    private final Semaphore cancellations = new Semaphore(0);
    private TaskPool pool;
    private GrpcAdapter adapter;
    private Server server;
    private ManagedChannel channel;

    private void start(PoolBuilder settings) throws IOException {
        pool = settings.build();
        adapter = new GrpcAdapter(pool);
        server = adapter.configure(
                        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)))
                .addService(ServerServiceDefinition.builder("test")
                        .addMethod(HOLD, ServerCalls.asyncUnaryCall(this::hold))
                        .addMethod(CHAT, ServerCalls.asyncBidiStreamingCall(GrpcAdapterTest::chat))
                        .build())
                .build()
                .start();
        channel = NettyChannelBuilder.forAddress(server.getListenSockets().get(0))
                .usePlaintext()
                .build();
    }

    private void hold(String request, StreamObserver<String> reply) {
        Context.current().addListener(context -> cancellations.release(), Runnable::run);
        held.incrementAndGet();
        release.acquireUninterruptibly();
        reply.onNext(Thread.currentThread().getName());
        reply.onCompleted();
    }

    private static StreamObserver<String> chat(StreamObserver<String> reply) {
        return observer(
                message -> reply.onNext(message + " " + Thread.currentThread().getName()));
    }

    @AfterEach
    void stop() throws InterruptedException {
        release.release(1000);
        assertThat(channel.shutdownNow().awaitTermination(60, TimeUnit.SECONDS)).isTrue();
        assertThat(server.shutdownNow().awaitTermination(60, TimeUnit.SECONDS)).isTrue();
        assertThat(pool.shutdownWithin(Duration.ofSeconds(60)).allFinished()).isTrue();
    }

    @ParameterizedTest
    @MethodSource(Policies.ALL)
    void aFullPoolAnswersResourceExhaustedAndRecovers(Overflow policy) throws Exception {
        start(small().whenFull(policy));
        List<Future<String>> admitted = fill();

        for (int i = 0; i < 50; i++) {
            assertThat(status(call())).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
        }
        assertThat(adapter.refusedCalls()).isEqualTo(50);
        assertThat(held).hasValue(THREADS);

        release.release(1000);
        for (Future<String> call : admitted) {
            assertThat(call.get()).startsWith("web-worker-");
        }
        until(() -> status(call()) == Status.Code.OK);
    }

    @Test
    void anOpenStreamGoesOnThoughThePoolIsFull() throws Exception {
        start(small().whenFull(Overflow.reject()));
        BlockingQueue<String> replies = new LinkedBlockingQueue<>();
        StreamObserver<String> chat =
                ClientCalls.asyncBidiStreamingCall(channel.newCall(CHAT, CallOptions.DEFAULT), observer(replies::add));
        chat.onNext("first");
        assertThat(replies.take()).startsWith("first web-worker-");
        fill();

        chat.onNext("second");
        until(() -> pool.stats().queued() == CAPACITY + 1);
        release.release(1000);

        assertThat(replies.take()).startsWith("second web-worker-");
    }

    @Test
    void aCancellationArrivesWhileEveryWorkerIsBusy() throws Exception {
        start(small());
        fill().get(0).cancel(true);
        assertThat(cancellations.tryAcquire(60, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void aPoolThatHasShutDownRefuses() throws Exception {
        start(small());
        pool.close();
        assertThat(status(call())).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    }

    @Test
    void everyCallOfABurstIsServedOrRefused() throws Exception {
        start(small());
        release.release(1000);
        List<Status.Code> statuses = new ArrayList<>();
        for (Future<String> call : IntStream.range(0, 300).mapToObj(i -> call()).toList()) {
            statuses.add(status(call));
        }
        assertThat(statuses).isSubsetOf(Status.Code.OK, Status.Code.RESOURCE_EXHAUSTED);
        assertThat(statuses).filteredOn(Status.Code.OK::equals).hasSize(held.get());
        assertThat(adapter.refusedCalls()).isEqualTo(statuses.size() - held.get());
    }

    private List<Future<String>> fill() throws InterruptedException {
        assertThat(pool.awaitIdle(Duration.ofSeconds(60))).isTrue();
        List<Future<String>> admitted = new ArrayList<>();
        while (admitted.size() < THREADS + CAPACITY) {
            admitted.add(call());
            int running = Math.min(THREADS, admitted.size());
            until(() -> held.get() == running && pool.stats().queued() == admitted.size() - running);
        }
        return admitted;
    }

    private Future<String> call() {
        return ClientCalls.futureUnaryCall(channel.newCall(HOLD, CallOptions.DEFAULT), "");
    }

    private static Status.Code status(Future<String> call) throws InterruptedException {
        try {
            call.get();
            return Status.Code.OK;
        } catch (ExecutionException failure) {
            return Status.fromThrowable(failure).getCode();
        }
    }

    private static StreamObserver<String> observer(Consumer<String> onMessage) {
        return new StreamObserver<>() {
            @Override
            public void onNext(String message) {
                onMessage.accept(message);
            }

            @Override
            public void onError(Throwable endedByTheTest) {}

            @Override
            public void onCompleted() {}
        };
    }

    private static MethodDescriptor<String, String> method(String name, MethodType type) {
        MethodDescriptor.Marshaller<String> text = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(String value) {
                return new ByteArrayInputStream(value.getBytes(UTF_8));
            }

            @Override
            public String parse(InputStream stream) {
                try {
                    return new String(stream.readAllBytes(), UTF_8);
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            }
        };
        return MethodDescriptor.newBuilder(text, text)
                .setFullMethodName("test/" + name)
                .setType(type)
                .build();
    }
}
