"""Serves a peer's operators. Each function takes the flat arrays and the scalars, and returns the call to time.

What that call returns is the answer: a number, or an array that belongs in the parameter `out`, or a tuple of arrays
for the parameters whose names start with `out`. It is copied there once, outside the timing.
"""

import inspect

import numpy as np

import serve


class Server(serve.Server):
    def run_first(self, kernel, values):
        self.function, self.arguments = kernel(*values), ()
        result = self.function()
        if not isinstance(result, tuple) and np.ndim(result) == 0:
            return result
        outputs = [value for name, value in zip(inspect.signature(kernel).parameters, values) if name.startswith("out")]
        for output, array in zip(outputs, result if isinstance(result, tuple) else (result,)):
            flat = np.asarray(array).reshape(-1)
            output[: flat.size] = flat
        return None


serve.main(Server)
