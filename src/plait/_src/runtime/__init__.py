"""Plans, and the native driver, memory and threads that run them."""

from plait._src.runtime import eager as eager
