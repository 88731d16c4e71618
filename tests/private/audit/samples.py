"""Made-up credentials. They are put together here, so that no file of the repository looks as if it held one."""

import base64
import random
import string


def noise(size, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=size))


GITHUB = "ghp" + "_" + noise(36)
PASSWORD = noise(14, 1) + "7"
KEY_LINES = [base64.b64encode(random.Random(line).randbytes(48 if line < 4 else 10)).decode() for line in range(5)]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"])
