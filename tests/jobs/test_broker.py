from contextlib import contextmanager, suppress

import redis

from app.jobs.broker import celery_app
from tests import servers
from tests.conftest import installed


@contextmanager
def own_redis():
    with servers.Redis() as started:
        yield started


def test_consumer_takes_more_after_redis_dies_between_a_message_and_its_acknowledgement():
    with installed(own_redis()) as broker, celery_app().connection_for_read(broker.url) as connection:
        queue = connection.SimpleQueue("ingest")
        queue.consumer.qos(prefetch_count=1)
        queue.put("first")
        first = queue.get(timeout=30)

        broker.kill()
        with suppress(redis.ConnectionError):  # Celery only logs it
            first.ack()
        broker.start()

        assert queue.channel.qos.can_consume()
