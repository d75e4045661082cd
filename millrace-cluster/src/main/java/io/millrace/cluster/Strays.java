package io.millrace.cluster;

import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.Message;

/** Ends the tasks that the broker itself set aside, because they expired or found no queue. Every node helps. */
final class Strays {
    private static final int AT_ONCE = 64;

    private final Link link;
    private final Burial burial;
    private final Settler settler;
    private final Tap tap;
    private int held;

    Strays(Link link, Burial burial) throws ActiveMQException {
        this.link = link;
        this.burial = burial;
        settler = new Settler(link);
        tap = new Tap(link, settler.session, link.names.strays, this, () -> AT_ONCE - held, this::bury);
    }

    void start() throws ActiveMQException {
        link.onClose(settler::stop);
        settler.start("strays");
    }

    private void bury(Delivery task) {
        Failure failure = task.message.containsProperty(Message.HDR_ACTUAL_EXPIRY_TIME)
                ? Failure.expired()
                : Failure.of(DeadLetter.Reason.NO_QUEUE, "Its queue had been deleted from the broker");
        held++;
        settler.add(burial.of(task, failure).then(() -> {
            burial.report(task, failure, null);
            if (failure.reason() == DeadLetter.Reason.NO_QUEUE && task.defect == null) {
                link.attempt(
                        () -> link.declare(settler.session, link.names.queueFor(task.type, task.priority, task.key)));
            }
            synchronized (this) {
                held--;
                tap.refill();
            }
        }));
    }
}
