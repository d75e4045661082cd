package io.millrace.servers;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.millrace.TaskPool;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs a gRPC server's calls on a pool, and answers {@code RESOURCE_EXHAUSTED} when the pool has no room. The messages
 * of an admitted call are never refused, and its cancellation is delivered even while every worker is busy.
 *
 * <pre>{@code
 * Server server = new GrpcAdapter(pool).configure(ServerBuilder.forPort(port)).addService(service).build();
 * }</pre>
 */
public final class GrpcAdapter {
    private final Gate gate;

    /** Set by a transport's thread when a stream opens; the next task that this thread submits begins the call. */
    @SuppressWarnings("ThreadLocalUsage") // In-process servers can share a thread.
    private final ThreadLocal<Boolean> opening = ThreadLocal.withInitial(() -> false);

    /**
     * Creates the adapter.
     *
     * @param pool runs the calls; the caller closes it after the server has terminated
     */
    public GrpcAdapter(TaskPool pool) {
        gate = new Gate(pool, "gRPC call");
    }

    /**
     * Sets a builder's {@code executor} and {@code callExecutor}, which must not be set again, and adds the interceptor
     * that refuses. Interceptors added to the builder later see refused calls too; those added earlier do not.
     *
     * @param builder the server's builder
     * @param <B> its type
     * @return the same builder
     */
    public <B extends ServerBuilder<?>> B configure(B builder) {
        builder.executor(this::execute);
        builder.addStreamTracerFactory(new Openings());
        builder.callExecutor(this::executorOfCall);
        builder.intercept(new Refusals());
        return builder;
    }

    /** {@return the calls answered with {@code RESOURCE_EXHAUSTED} so far} */
    public long refusedCalls() {
        return gate.refusals();
    }

    private void execute(Runnable task) {
        // A call's events come as its own serial executor. The only other task cancels a call's context, which a
        // worker may be waiting for, so it must not queue behind the workers.
        if (!(task instanceof Executor)) {
            gate.refuse(task);
        } else if (opening.get()) {
            opening.set(false);
            gate.admit(task);
        } else {
            gate.resume(task);
        }
    }

    /** Keeps the rest of a refused call off the pool, where it would wait. Null leaves the executor as it is. */
    private <Q, R> @Nullable Executor executorOfCall(ServerCall<Q, R> call, Metadata headers) {
        return gate.isRefusing() ? gate::refuse : null;
    }

    private final class Openings extends ServerStreamTracer.Factory {
        private final ServerStreamTracer tracer = new ServerStreamTracer() {
            @Override
            public Context filterContext(Context context) {
                opening.set(true);
                return context;
            }
        };

        @Override
        public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
            return tracer;
        }
    }

    private final class Refusals implements ServerInterceptor {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            if (!gate.isRefusing()) {
                return next.startCall(call, headers);
            }
            gate.countRefusal();
            call.close(Status.RESOURCE_EXHAUSTED.withDescription(Gate.REFUSAL), new Metadata());
            return new ServerCall.Listener<>() {};
        }
    }
}
